#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "persist/disk.hpp"

namespace tally {

class ThreadWorker final : public Worker {
 public:
  explicit ThreadWorker(std::function<bool()> step) : step_(std::move(step)), thread_([this] { run(); }) {}
  ~ThreadWorker() override;

  void wake() override;
  void await_step() override;

 private:
  void run();

  std::function<bool()> step_;
  std::mutex mutex_;
  std::condition_variable changed_;
  bool wanted_ = false;
  bool stopping_ = false;
  std::uint64_t steps_ = 0;
  std::thread thread_;
};

}  // namespace tally
