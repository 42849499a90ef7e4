#include "tools/cli/local_cluster.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include <chrono>
#include <filesystem>
#include <fstream>
#include <thread>

#include "tools/cli/client.hpp"
#include "tools/cli/secret.hpp"

namespace tally::cli {
namespace {

using Child = LocalCluster::Child;

constexpr std::chrono::seconds link_limit(120);
constexpr std::chrono::seconds stop_limit(30);

pid_t spawn(Child& child) {
  const std::string program = std::filesystem::read_symlink("/proc/self/exe");
  std::vector<char*> words;
  words.reserve(child.arguments.size() + 1);
  for (std::string& word : child.arguments) words.push_back(word.data());
  words.push_back(nullptr);
  const int log = open(child.log_path.c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, S_IRUSR | S_IWUSR);
  if (log < 0) throw std::system_error(errno, std::generic_category(), "cannot write " + child.log_path);

  const pid_t parent = getpid();
  const pid_t pid = fork();
  if (pid == 0) {
    sigset_t none;
    sigemptyset(&none);
    sigprocmask(SIG_SETMASK, &none, nullptr);
    setpgid(0, 0);  // Ctrl-C is for the parent, which then stops the nodes
    prctl(PR_SET_PDEATHSIG, SIGKILL);
    dup2(log, STDOUT_FILENO);
    dup2(log, STDERR_FILENO);
    if (getppid() == parent) execv(program.c_str(), words.data());
    _exit(1);
  }
  const int error = errno;
  close(log);
  if (pid < 0) throw std::system_error(error, std::generic_category(), "cannot start a node");
  return pid;
}

std::string last_line_of(const std::string& path) {
  std::ifstream log(path);
  std::string last;
  for (std::string line; std::getline(log, line);) last = line;
  return last;
}

bool is_linked(const Child& child, const std::vector<Child>& all) {
  try {
    const char* password_file = std::getenv("TALLY_PASSWORD_FILE");
    Access access;
    access.password = read_secret("TALLY_PASSWORD", password_file == nullptr ? "" : password_file);
    Connection node(child.address, access);
    const Json members = status_of(node).at("members");
    return std::ranges::all_of(all, [&](const Child& other) {
      return std::ranges::any_of(members, [&](const Json& member) {
        return member.at("name") == other.name && member.at("reachable") == true;
      });
    });
  } catch (const ConnectionError&) {
    return false;
  }
}

}  // namespace

LocalCluster::LocalCluster(const std::string& directory, const std::vector<Ports>& ports, const StopSignals& signals) {
  std::error_code error;
  std::filesystem::create_directories(directory, error);
  if (error) throw std::system_error(error, "cannot create " + directory);
  const std::string seed = fmt::format("127.0.0.1:{}@{}", ports.front().client, ports.front().peer);
  try {
    for (const Ports& own : ports) {
      const std::string name = fmt::format("n{}", children_.size() + 1);
      const std::string path = std::filesystem::path(directory) / name;
      Child& child = children_.emplace_back(
          Child{name,
                fmt::format("127.0.0.1:{}", own.client),
                own,
                path + ".log",
                {"tally", "serve", "--name", name, "--dir", path, "--port", std::to_string(own.client), "--peer-port",
                 std::to_string(own.peer), "--http-port", std::to_string(own.http), "--join", seed, "--allow-faults",
                 "--allow-flush"}});
      child.pid = spawn(child);
    }
    await_links(signals);
  } catch (...) {
    stop();
    throw;
  }
}

void LocalCluster::await_links(const StopSignals& signals) {
  const auto deadline = std::chrono::steady_clock::now() + link_limit;
  for (const Child& child : children_) {
    for (; !is_linked(child, children_); signals.pause(10)) {
      if (const Child* ended = reap()) {
        throw std::runtime_error(fmt::format("{} did not start: {}", ended->name, last_line_of(ended->log_path)));
      }
      if (std::chrono::steady_clock::now() > deadline) {
        throw std::runtime_error(fmt::format("{} did not link up: {}", child.name, last_line_of(child.log_path)));
      }
    }
  }
}

const Child* LocalCluster::reap() {
  for (Child& child : children_) {
    if (child.pid == 0 || waitpid(child.pid, nullptr, WNOHANG) == 0) continue;
    child.pid = 0;
    return &child;
  }
  return nullptr;
}

void LocalCluster::stop() {
  const auto signal_all = [this](int signal) {
    return std::ranges::count_if(children_,
                                 [&](const Child& child) { return child.pid != 0 && kill(child.pid, signal) == 0; });
  };
  signal_all(SIGTERM);
  // SIGCONT, because a paused node must run in order to stop.
  const auto deadline = std::chrono::steady_clock::now() + stop_limit;
  while (signal_all(std::chrono::steady_clock::now() < deadline ? SIGCONT : SIGKILL) > 0) {
    if (reap() == nullptr) std::this_thread::sleep_for(std::chrono::milliseconds(5));
  }
}

void forget_variables(const std::vector<std::string>& kept) {
  std::vector<std::string> unwanted;
  for (char** entry = environ; *entry != nullptr; ++entry) {
    const std::string_view text(*entry);
    const auto is_kept = [text](const std::string& start) { return text.starts_with(start); };
    if (text.starts_with("TALLY_") && std::ranges::none_of(kept, is_kept)) {
      unwanted.emplace_back(text.substr(0, text.find('=')));
    }
  }
  for (const std::string& name : unwanted) unsetenv(name.c_str());
}

}  // namespace tally::cli
