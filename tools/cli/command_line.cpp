#include "tools/cli/command_line.hpp"

#include <fmt/core.h>

#include <CLI/App.hpp>
#include <CLI/Config.hpp>
#include <CLI/Formatter.hpp>
#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <set>

#include "tools/cli/settings_file.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t help_column = 30;
constexpr int any_number = 1 << 24;
constexpr std::string_view size_units = "KMGT";

std::string variable_of(const std::string& option) {
  std::string variable = "TALLY_" + option.substr(2);
  for (char& letter : variable) letter = letter == '-' ? '_' : static_cast<char>(std::toupper(letter));
  return variable;
}

// Each `read` returns what the text should have been, or nothing if it is fine.

std::string read(const std::string& text, std::string& value) {
  value = text;
  return {};
}

template <std::unsigned_integral Number>
std::string read(const std::string& text, Number& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  if (error == std::errc() && end == text.data() + text.size()) return {};
  return sizeof(Number) == 2 ? "a whole number from 0 to 65535" : "a whole number, 0 or more";
}

std::string read(const std::string& text, double& value) {
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  const bool fine = error == std::errc() && end == text.data() + text.size() && std::isfinite(value) && value >= 0;
  return fine ? "" : "a number, 0 or more";
}

std::string read(std::string text, ByteSize& value) {
  try {
    const CLI::AsSizeValue to_bytes(/*kb_is_1000=*/false);
    if (!text.starts_with('-') && to_bytes(text).empty() && read(text, value.bytes).empty()) return {};
  } catch (const CLI::ValidationError&) {  // NOLINT(bugprone-empty-catch): reported below
  }
  return "a size such as 512K, 256M or 2G";
}

std::string read(const std::string& text, bool& value) {
  const std::string word = CLI::detail::to_lower(text);
  value = word == "true" || word == "yes" || word == "on" || word == "1";
  return value || word == "false" || word == "no" || word == "off" || word == "0" ? "" : "true or false";
}

std::string read(const std::string& text, std::vector<std::string>& values) {
  values.push_back(text);
  return {};
}

template <class Value>
std::string read(const std::string& text, std::optional<Value>& value) {
  return read(text, value.emplace());
}

void assign(auto& value, const std::string& name, const std::string& text) {
  const std::string wanted = read(text, value);
  if (!wanted.empty()) throw UsageError(fmt::format("{} must be {}, not '{}'", name, wanted, text));
}

/// Fills in the options that `app` was not given.
void apply_settings(const std::string& path, const std::vector<CommandLine::Option>& options, const CLI::App& app) {
  std::set<std::string> seen;
  read_settings(path, [&](const std::string& key, const std::optional<std::string>& given) {
    const auto option =
        std::ranges::find(options, key.starts_with("--") ? key : "--" + key, &CommandLine::Option::name);
    if (option == options.end()) throw UsageError(fmt::format("there is no option '{:.60}'", key));
    const std::string text = given.value_or(std::holds_alternative<bool*>(option->target) ? "true" : "");
    if (text.empty()) throw UsageError(fmt::format("{} has no value", key));
    const bool is_repeatable = std::holds_alternative<std::vector<std::string>*>(option->target);
    if (!seen.insert(option->name).second && !is_repeatable) throw UsageError(fmt::format("{} is set twice", key));
    if (app.count(option->name) == 0) std::visit([&](auto* value) { assign(*value, key, text); }, option->target);
  });
}

std::string shown(const std::string& value) { return value; }
std::string shown(const auto& value) { return value == 0 ? "" : fmt::format("{}", value); }
template <class Value>
std::string shown(const std::optional<Value>& /*value*/) {
  return {};
}
std::string shown(const ByteSize& size) {
  std::uint64_t number = size.bytes;
  std::size_t unit = 0;
  for (; number > 0 && number % 1024 == 0 && unit < size_units.size(); ++unit) number /= 1024;
  return shown(number) + std::string(unit == 0 ? "" : size_units.substr(unit - 1, 1));
}

CLI::Option* declare(CLI::App& app, const CommandLine::Option& option, bool* flag) {
  return app.add_flag(option.name, *flag, option.help);
}

CLI::Option* declare(CLI::App& app, const CommandLine::Option& option, std::vector<std::string>* values) {
  const auto keep = [values](const CLI::results_t& texts) {
    *values = texts;
    return true;
  };
  // CLI11's own way to take any number of values would split one in brackets, such as a pattern or a JSON array.
  CLI::Option* declared = app.add_option(option.name, keep, option.help)->take_all();
  return declared->get_positional() ? declared->expected(any_number) : declared;
}

template <class Value>
CLI::Option* declare(CLI::App& app, const CommandLine::Option& option, Value* value) {
  const auto convert = [value, name = option.name](const CLI::results_t& texts) {
    assign(*value, name, texts.front());
    return true;
  };
  const std::string preset = shown(*value);
  return app.add_option(option.name, convert, option.help + (preset.empty() ? "" : " (default: " + preset + ")"));
}

/// Leaves out CLI11's notes on types and counts.
class PlainFormatter : public CLI::Formatter {
 public:
  std::string make_option_opts(const CLI::Option* option) const override {
    return option->get_type_name().empty() ? "" : " " + option->get_type_name();
  }
  std::string make_option_usage(const CLI::Option* option) const override {
    const std::string usage = option->get_name(true) + (option->get_expected() == any_number ? "..." : "");
    return option->get_required() ? usage : "[" + usage + "]";
  }
};

}  // namespace

CommandLine::Option& CommandLine::add(const std::string& usage, Target target, std::string help) {
  const std::size_t space = usage.find(' ');
  const std::string placeholder = space == std::string::npos ? "" : usage.substr(space + 1);
  return options_.emplace_back(Option{usage.substr(0, space), placeholder, target, std::move(help)});
}

std::vector<std::string> CommandLine::words_from_environment() const {
  std::vector<std::string> words;
  const auto take = [&](const std::string& name, bool repeatable) {
    const auto names_it = [&](const std::string& word) { return word == name || word.starts_with(name + "="); };
    const char* value = std::getenv(variable_of(name).c_str());
    if (value == nullptr || *value == '\0' || std::ranges::any_of(words_, names_it)) return;
    for (const std::string& part : repeatable ? CLI::detail::split(value, ',') : std::vector<std::string>{value}) {
      words.push_back(fmt::format("{}={}", name, part));
    }
  };
  for (const Option& option : options_) {
    if (!option.name.starts_with("--") || !(option.is_variable || has_settings_)) continue;
    take(option.name, std::holds_alternative<std::vector<std::string>*>(option.target));
  }
  if (has_settings_) take("--config", false);
  return words;
}

void CommandLine::parse() {
  CLI::App app(summary_, "tally " + name_);
  app.formatter(std::make_shared<PlainFormatter>());
  app.get_formatter()->column_width(help_column);
  app.footer("Example:\n  " + example_);
  for (const Option& option : options_) {
    CLI::Option* declared = std::visit([&](auto* target) { return declare(app, option, target); }, option.target);
    declared->required(option.is_required)->type_name(option.placeholder);
  }
  std::string settings;
  if (has_settings_) {
    const char* help = "Lines like 'port = 7379'. Each option is also a variable like TALLY_PORT";
    declare(app, {"--config", "", &settings, help}, &settings)->type_name("FILE");
  }

  std::vector<std::string> words = words_from_environment();
  words.insert(words.end(), words_.begin(), words_.end());
  std::ranges::reverse(words);
  try {
    app.parse(words);
  } catch (const CLI::CallForHelp&) {
    fmt::print("{}", app.help());
    throw HelpShown();
  } catch (const CLI::ParseError& error) {
    throw UsageError(error.what());
  }
  if (!settings.empty()) apply_settings(settings, options_, app);
}

}  // namespace tally::cli
