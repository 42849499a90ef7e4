#pragma once

#include <atomic>
#include <exception>
#include <mutex>
#include <optional>

#include "persist/buffer_cursor.hpp"
#include "persist/run_writer.hpp"

namespace tally {

struct StoreOptions {
  std::size_t cache_bytes = 0;
  std::size_t block_bytes = 0;
  std::size_t transaction_bytes = 0;
  /// Random, for the hash tables in memory.
  std::uint64_t salt = 0;
};

/// The table's root record. Committing it is what makes a run part of the store.
struct Manifest {
  Generation generation = 0;
  /// An estimate of what merging every run would free.
  std::uint64_t garbage_bytes = 0;
  std::vector<RunInfo> runs;
  /// The owner's own record of this checkpoint.
  std::string state;

  void serialize(auto& archive, unsigned /*version*/) { archive& generation& garbage_bytes& runs& state; }
};

/// The worker's side of the store, and the table's only writer: it turns buffers into runs, merges runs, frees the ones
/// that nobody holds, and checks every block once after a start.
class Checkpointer {
 public:
  struct Request {
    std::shared_ptr<const Buffer> buffer;
    std::string state;
    Purge purge;
    std::uint64_t garbage_bytes = 0;
    /// Runs of earlier generations are void.
    Generation floor = 0;
  };

  /// What is on disk.
  struct Outcome {
    Runs runs;
    Generation generation = 0;
  };

  /// Throws Damage.
  Checkpointer(Table& table, const StoreOptions& options);

  /// As found at the start. Read it before the first step.
  [[nodiscard]] const std::string& stored_state() const { return manifest_.state; }

  // For the node's thread.
  /// One request at a time.
  void submit(Request request);
  /// Something new since the last call, if any. Rethrows the worker's failure.
  std::optional<Outcome> poll();
  /// How much of the request is written, from 0 to 1.
  [[nodiscard]] float progress() const { return progress_; }
  /// The request found no room on the disk. The next step tries again.
  [[nodiscard]] bool is_stuck() const { return stuck_; }
  /// Runs await their last holder.
  [[nodiscard]] bool has_retired_runs() const { return has_retired_runs_; }

  // For the worker.
  bool step();

 private:
  struct Job {
    /// Empty if it writes a buffer.
    Runs inputs;
    std::unique_ptr<BufferOrder> order;
    std::unique_ptr<RunWriter> writer;
  };
  struct Retired {
    std::uint64_t id;
    std::weak_ptr<const Run> holders;
  };

  bool work();
  void write_buffer();
  void plan_merge();
  void merge();
  bool free_retired();
  bool scrub();
  std::unique_ptr<RunWriter> start_run(std::unique_ptr<Cursor> source, Generation generation, std::uint64_t entries,
                                       const Purge& purge, bool is_oldest);
  /// Commits `runs` and the manifest, then tells the node.
  void install(Runs runs, Manifest manifest);
  void abandon(Job& job);
  void find_orphans();

  Table& table_;
  StoreOptions options_;
  std::unique_ptr<Table::Reader> reader_;
  Manifest manifest_;
  Runs runs_;
  std::uint64_t last_run_id_ = 0;
  /// That of the last checkpoint on disk, whose state explains what merges leave out.
  Purge purge_;
  std::optional<Request> request_;
  Job flush_;
  /// Each merges newer runs than the one before it.
  std::vector<Job> merges_;
  bool merges_blocked_ = false;
  std::vector<Retired> retired_;
  std::optional<std::string> scrub_from_ = run_prefix(1);
  std::uint64_t scrub_until_run_ = 0;

  std::mutex mutex_;
  std::optional<Request> submitted_;
  std::optional<Outcome> outcome_;
  std::exception_ptr failure_;
  std::atomic<bool> has_news_ = false;
  std::atomic<float> progress_ = 0;
  std::atomic<bool> stuck_ = false;
  std::atomic<bool> has_retired_runs_ = false;
};

}  // namespace tally
