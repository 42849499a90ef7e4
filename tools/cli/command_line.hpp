#pragma once

#include <cstdint>
#include <optional>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace tally::cli {

/// Ends the program with status 2. Any other exception ends it with status 1.
class UsageError : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// `--help` was answered, and the program ends with status 0.
struct HelpShown : std::exception {};

/// Written like 512K, 256M or 2G.
struct ByteSize {
  std::uint64_t bytes = 0;
};

/// One subcommand's arguments. It binds variables, whose present values are the defaults, and then calls `parse`.
/// This keeps CLI11, which is slow to compile, in one file.
class CommandLine {
 public:
  /// A bool is a flag, and a vector is repeatable.
  using Target =
      std::variant<bool*, std::string*, std::uint16_t*, std::uint64_t*, double*, ByteSize*, std::optional<std::string>*,
                   std::optional<std::uint16_t>*, std::optional<std::uint64_t>*, std::vector<std::string>*>;

  struct Option {
    /// "--port", or "POST" for a positional argument.
    std::string name;
    /// Stands for the value in the help, if there is such a word after the name.
    std::string placeholder;
    Target target;
    std::string help;
    bool is_required = false;
    bool is_variable = false;

    Option& required() {
      is_required = true;
      return *this;
    }
    /// "--peer-port" is then also TALLY_PEER_PORT. Commas separate the values of a repeatable option there.
    Option& from_environment() {
      is_variable = true;
      return *this;
    }
  };

  CommandLine(std::string name, std::string summary, std::string example, std::vector<std::string> words)
      : name_(std::move(name)), summary_(std::move(summary)), example_(std::move(example)), words_(std::move(words)) {}

  /// `usage` is like "--json", "--dir DIR" or "POST". The result is valid until the next call.
  Option& add(const std::string& usage, Target target, std::string help);
  /// Makes every option also a variable and a line in `--config FILE`. Arguments beat variables, which beat the file.
  void allow_settings() { has_settings_ = true; }
  /// Throws UsageError or HelpShown.
  void parse();

 private:
  [[nodiscard]] std::vector<std::string> words_from_environment() const;

  std::string name_;
  std::string summary_;
  std::string example_;
  std::vector<std::string> words_;
  std::vector<Option> options_;
  bool has_settings_ = false;
};

}  // namespace tally::cli
