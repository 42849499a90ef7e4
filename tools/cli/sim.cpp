#include <fmt/core.h>
#include <unistd.h>

#include <atomic>
#include <charconv>
#include <csignal>
#include <fstream>
#include <mutex>
#include <sstream>
#include <system_error>
#include <thread>

#include "tools/cli/subcommands.hpp"
#include "tools/cli/terminal.hpp"
#include "tools/sim/schedule.hpp"
#include "tools/sim/simulation.hpp"

namespace tally::cli {
namespace {

constexpr std::uint64_t max_jobs = 256;

struct SimOptions {
  std::optional<std::uint64_t> seed;
  std::optional<std::uint64_t> nodes;
  std::optional<std::string> path;
  std::uint64_t runs = 1;
  std::uint64_t jobs = 1;
  bool splice = false;
  bool trace = false;
};

thread_local std::uint64_t running_seed = 0;

/// A node that finds one of its invariants broken ends the process, and that failure needs its seed too.
void name_running_seed(int signal) {
  char text[64] = "tally: the failed seed is ";
  char* end = std::to_chars(text + std::string_view(text).size(), std::end(text) - 1, running_seed).ptr;
  *end++ = '\n';
  [[maybe_unused]] const auto written = ::write(STDERR_FILENO, text, static_cast<std::size_t>(end - text));
  std::signal(signal, SIG_DFL);
  std::raise(signal);
}

void print_lines(std::string_view text) {
  for (const std::string& line : sim::split(text, '\n')) fmt::print("{}\n", printable(line));
}

sim::Script read_script(const std::string& path) {
  std::ifstream file(path);
  std::ostringstream text;
  if (file.peek() != EOF) text << file.rdbuf();
  if (!file) throw std::system_error(errno, std::generic_category(), "cannot read " + path);
  return sim::parse_script(text.str());
}

/// Runs consecutive seeds on several threads. The result does not depend on how many.
class Soak {
 public:
  explicit Soak(const SimOptions& options) : options_(options), limit_(options.runs) {
    if (options.path) written_ = read_script(*options.path);
    first_seed_ = options.seed.value_or(written_ ? written_->seed : 1);
    if (written_) written_->nodes = options.nodes.value_or(written_->nodes);
  }

  int run() {
    {
      std::vector<std::jthread> helpers;
      while (helpers.size() + 1 < options_.jobs) helpers.emplace_back([this] { work(); });
      work();
    }
    if (error_) std::rethrow_exception(error_);
    if (failed_) return report(std::move(*failed_));
    fmt::print("{} passed.\n\n{}",
               options_.runs == 1 ? fmt::format("Seed {}", first_seed_)
                                  : fmt::format("Seeds {} to {}", first_seed_, first_seed_ + options_.runs - 1),
               figures_.summary());
    return 0;
  }

 private:
  [[nodiscard]] sim::Script script_for(std::uint64_t seed) const {
    if (!written_) return sim::random_script(seed, options_.nodes.value_or(0));
    return options_.splice ? sim::spliced(*written_, seed) : sim::Script{seed, written_->nodes, written_->steps};
  }

  void work() try {
    for (std::uint64_t index = next_++; index < limit_; index = next_++) {
      running_seed = first_seed_ + index;
      sim::Outcome outcome = sim::simulate(script_for(running_seed), options_.trace ? print_lines : sim::Trace());
      const std::lock_guard lock(mutex_);
      figures_ += outcome.figures;
      if (!outcome.failure || index >= limit_) continue;
      limit_ = index;
      failed_ = std::move(outcome);
    }
  } catch (...) {
    const std::lock_guard lock(mutex_);
    error_ = std::current_exception();
    limit_ = 0;
  }

  [[nodiscard]] int report(sim::Outcome failed) const {
    fmt::print("# Seed {} failed: {}\n", failed.taken.seed, printable(failed.failure.value_or("")));
    if (written_ && !options_.splice) return 1;
    std::fflush(stdout);
    running_seed = failed.taken.seed;
    const std::size_t steps = failed.taken.steps.size();
    const sim::Outcome shortest = sim::shrink(std::move(failed));
    fmt::print("# Shrunk from {} steps to {}, it fails with: {}\n", steps, shortest.taken.steps.size(),
               printable(shortest.failure.value_or("")));
    fmt::print("# Save this output and run it with 'tally sim --trace FILE'.\n");
    print_lines(sim::to_text(shortest.taken));
    return 1;
  }

  const SimOptions& options_;
  std::optional<sim::Script> written_;
  std::uint64_t first_seed_ = 1;
  std::atomic<std::uint64_t> next_ = 0;
  /// Runs from this one on are not needed.
  std::atomic<std::uint64_t> limit_;
  std::mutex mutex_;
  sim::Figures figures_;
  std::optional<sim::Outcome> failed_;
  std::exception_ptr error_;
};

void check_options(const SimOptions& options) {
  if (options.runs == 0) throw UsageError("--runs must be at least 1");
  if (options.jobs == 0 || options.jobs > max_jobs) throw UsageError(fmt::format("--jobs must be 1 to {}", max_jobs));
  if (options.nodes == 0U || options.nodes > sim::Script::max_nodes) {
    throw UsageError(fmt::format("--nodes must be 1 to {}", sim::Script::max_nodes));
  }
  if (options.splice && !options.path) throw UsageError("--splice needs a script");
  if (options.trace && options.jobs > 1) throw UsageError("--trace works with one job");
}

}  // namespace

int run_sim(CommandLine& line) {
  SimOptions options;
  line.add("SCRIPT", &options.path, "A file of steps to run instead of random ones");
  line.add("--seed N", &options.seed, "The first seed (default 1, or the script's)");
  line.add("--runs N", &options.runs, "How many consecutive seeds to run");
  line.add("--nodes N", &options.nodes, "The cluster's size at the start (default 2 to 4, or the script's)");
  line.add("--jobs N", &options.jobs, "Seeds to run at once");
  line.add("--splice", &options.splice, "Put random steps between the script's, and drop its expectations");
  line.add("--trace", &options.trace, "Print every step, reply and log line");
  line.parse();
  check_options(options);
  for (const int signal : {SIGABRT, SIGSEGV}) std::signal(signal, name_running_seed);
  try {
    return Soak(options).run();
  } catch (const sim::ScriptError& error) {
    throw std::runtime_error(fmt::format("{}, {}", options.path.value_or("a random script"), error.what()));
  }
}

}  // namespace tally::cli
