#include "persist/checkpointer.hpp"

#include "persist/archive.hpp"
#include "persist/merge_policy.hpp"
#include "persist/run_cursor.hpp"

namespace tally {
namespace {

std::string manifest_key() { return run_prefix(0); }

bool contains(const Runs& runs, const std::shared_ptr<const Run>& run) { return std::ranges::count(runs, run) != 0; }

std::unique_ptr<Cursor> changes_in(BufferOrder& order) {
  auto rows = std::make_unique<BufferCursor>(order);
  const Buffer& buffer = order.buffer();
  if (buffer.index_log().entries() == 0) return rows;
  auto both = std::make_unique<MergedCursor>();
  both->add(std::move(rows), buffer.generation());
  both->add(std::make_unique<IndexCursor>(buffer.index_log()), buffer.generation());
  return both;
}

}  // namespace

Checkpointer::Checkpointer(Table& table, const StoreOptions& options)
    : table_(table), options_(options), reader_(table.reader()) {
  if (const auto entry = reader_->seek(manifest_key()); entry && entry->key == manifest_key()) {
    manifest_ = decode<Manifest>(checked(*entry));
  }
  for (const RunInfo& info : manifest_.runs) runs_.push_back(open_run(*reader_, info));
  find_orphans();
  reader_->release();
  scrub_until_run_ = last_run_id_;
  outcome_ = {runs_, manifest_.generation};
  has_news_ = true;
}

/// A crash leaves runs that were half written, or replaced but not yet freed.
void Checkpointer::find_orphans() {
  while (const auto entry = reader_->seek(run_prefix(last_run_id_ + 1))) {
    const std::uint64_t id = run_of(entry->key);
    if (id <= last_run_id_ || id + 1 == 0) throw Damage("the store's keys are out of order");
    last_run_id_ = id;
    if (std::ranges::count(manifest_.runs, id, &RunInfo::id) == 0) retired_.push_back({id, {}});
  }
}

void Checkpointer::submit(Request request) {
  const std::scoped_lock lock(mutex_);
  submitted_ = std::move(request);
  progress_ = 0;
}

std::optional<Checkpointer::Outcome> Checkpointer::poll() {
  if (!has_news_) return std::nullopt;
  const std::scoped_lock lock(mutex_);
  if (failure_) std::rethrow_exception(failure_);
  has_news_ = false;
  return std::exchange(outcome_, std::nullopt);
}

bool Checkpointer::step() {
  {
    const std::scoped_lock lock(mutex_);
    if (failure_) return false;
    if (submitted_) request_ = std::exchange(submitted_, std::nullopt);
  }
  bool more = false;
  stuck_ = false;
  try {
    more = work();
  } catch (const DiskFull&) {
    // The transaction is lost, so its run starts over. Merging needs the most room, and waits for a checkpoint to fit.
    abandon(flush_);
    for (Job& job : merges_) abandon(job);
    merges_.clear();
    merges_blocked_ = true;
    stuck_ = request_.has_value();
  } catch (...) {
    const std::scoped_lock lock(mutex_);
    failure_ = std::current_exception();
    has_news_ = true;
  }
  reader_->release();
  has_retired_runs_ = !retired_.empty();
  return more;
}

bool Checkpointer::work() {
  // Freeing goes first, so that the next run takes those pages instead of growing the file.
  if (!flush_.writer && free_retired()) return true;
  plan_merge();
  if (request_ && (runs_.size() < most_runs || merges_.empty())) {
    write_buffer();
  } else if (!merges_.empty()) {
    merge();
  } else {
    return scrub();
  }
  return true;
}

std::unique_ptr<RunWriter> Checkpointer::start_run(std::unique_ptr<Cursor> source, Generation generation,
                                                   std::uint64_t entries, const Purge& purge, bool is_oldest) {
  const RunInfo plan{.id = ++last_run_id_,
                     .generation = generation,
                     .filter_buckets = filter_buckets(entries, runs_, options_.cache_bytes)};
  return std::make_unique<RunWriter>(table_, std::move(source), plan, options_.block_bytes, purge, is_oldest);
}

void Checkpointer::write_buffer() {
  const Buffer& buffer = *request_->buffer;
  Runs kept = runs_;
  std::erase_if(kept, [&](const auto& run) { return run->generation < request_->floor; });
  const bool drops_runs = kept.size() != runs_.size();
  if (!flush_.writer) {
    flush_.order = std::make_unique<BufferOrder>(buffer, buffer.size_bytes());
    flush_.writer = start_run(changes_in(*flush_.order), buffer.generation(), buffer.filtered_entries(),
                              request_->purge, kept.empty());
  }
  if (!flush_.writer->write(options_.transaction_bytes)) {
    table_.commit();
    progress_ = static_cast<float>(flush_.writer->entries_read()) / static_cast<float>(buffer.entries());
    return;
  }
  if (flush_.writer->run()->blocks != 0) kept.insert(kept.begin(), flush_.writer->run());
  const std::uint64_t garbage = (drops_runs ? 0 : manifest_.garbage_bytes) + request_->garbage_bytes;
  install(std::move(kept), {buffer.generation(), garbage, {}, request_->state});
  if (drops_runs) {
    for (Job& job : merges_) abandon(job);
    merges_.clear();
  }
  purge_ = std::move(request_->purge);
  flush_ = {};
  request_.reset();
  merges_blocked_ = false;
}

void Checkpointer::plan_merge() {
  // After a start, merging waits for the first checkpoint, which says what may be purged.
  if (merges_blocked_ || !purge_ || runs_.empty()) return;
  const auto busy = merges_.empty() ? runs_.end() : std::ranges::find(runs_, merges_.back().inputs.front());
  const bool everything = merges_.empty() && is_mostly_garbage(manifest_.garbage_bytes, total_bytes(runs_));
  Runs inputs = everything ? runs_ : choose_merge({runs_.begin(), busy});
  if (inputs.empty()) return;
  auto source = std::make_unique<MergedCursor>();
  std::uint64_t entries = 0;
  for (const auto& run : inputs) {
    source->add(std::make_unique<RunCursor>(*reader_, *run, RunCursor::Blocks::Copied), run->generation);
    entries += run->filter_entries;
  }
  if (inputs.size() == runs_.size()) manifest_.garbage_bytes = 0;
  auto writer =
      start_run(std::move(source), inputs.front()->generation, entries, purge_, inputs.back() == runs_.back());
  merges_.push_back({std::move(inputs), nullptr, std::move(writer)});
}

void Checkpointer::merge() {
  const Job& job = merges_.back();
  if (!job.writer->write(options_.transaction_bytes)) return table_.commit();
  Runs runs;
  for (const auto& run : runs_) {
    if (run == job.inputs.front() && job.writer->run()->blocks != 0) runs.push_back(job.writer->run());
    if (!contains(job.inputs, run)) runs.push_back(run);
  }
  install(std::move(runs), manifest_);
  merges_.pop_back();
}

void Checkpointer::install(Runs runs, Manifest manifest) {
  manifest.runs.clear();
  for (const auto& run : runs) manifest.runs.push_back(*run);
  Bytes scratch;
  put_checked(table_, manifest_key(), encode(manifest), scratch);
  table_.commit();
  for (const auto& run : runs_) {
    if (!contains(runs, run)) retired_.push_back({run->id, run});
  }
  runs_ = std::move(runs);
  manifest_ = std::move(manifest);
  const std::scoped_lock lock(mutex_);
  outcome_ = {runs_, manifest_.generation};
  has_news_ = true;
}

void Checkpointer::abandon(Job& job) {
  if (job.writer) retired_.push_back({job.writer->run()->id, {}});
  job = {};
}

bool Checkpointer::free_retired() {
  const auto unheld = std::ranges::find_if(retired_, [](const Retired& run) { return run.holders.expired(); });
  if (unheld == retired_.end()) return false;
  const std::size_t limit = 8 * options_.transaction_bytes / options_.block_bytes + 1;
  const bool finished = table_.erase(run_prefix(unheld->id), limit) < limit;
  table_.commit();
  if (finished) retired_.erase(unheld);
  return true;
}

bool Checkpointer::scrub() {
  for (std::size_t bytes = 0; scrub_from_ && bytes < options_.transaction_bytes;) {
    const auto entry = reader_->seek(*scrub_from_);
    if (!entry || run_of(entry->key) > scrub_until_run_) {
      scrub_from_.reset();
    } else {
      bytes += checked(*entry).size();
      scrub_from_ = std::string(entry->key) + '\0';
    }
  }
  return scrub_from_.has_value();
}

}  // namespace tally
