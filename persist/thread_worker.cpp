#include "persist/thread_worker.hpp"

namespace tally {

ThreadWorker::~ThreadWorker() {
  {
    const std::scoped_lock lock(mutex_);
    stopping_ = true;
  }
  changed_.notify_all();
  thread_.join();
}

void ThreadWorker::wake() {
  const std::scoped_lock lock(mutex_);
  wanted_ = true;
  changed_.notify_all();
}

void ThreadWorker::await_step() {
  std::unique_lock lock(mutex_);
  wanted_ = true;
  changed_.notify_all();
  changed_.wait(lock, [&, before = steps_] { return steps_ != before; });
}

void ThreadWorker::run() {
  std::unique_lock lock(mutex_);
  while (true) {
    changed_.wait(lock, [&] { return wanted_ || stopping_; });
    if (stopping_) return;
    wanted_ = false;
    lock.unlock();
    const bool more = step_();
    lock.lock();
    wanted_ = wanted_ || more;
    ++steps_;
    changed_.notify_all();
  }
}

}  // namespace tally
