#include "tools/cli/columns.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>

#include "tools/cli/command_line.hpp"
#include "tools/cli/line_input.hpp"

namespace tally::cli {

Column::Column(std::string text) : text_(std::move(text)) {
  if (text_.find_first_not_of("0123456789") != std::string::npos) return;
  std::from_chars(text_.data(), text_.data() + text_.size(), number_);
  if (number_ == 0) throw UsageError(fmt::format("a column is a heading or a number from 1, not '{}'", text_));
}

std::optional<std::size_t> Column::find(std::span<const std::string_view> headings) const {
  if (is_number()) return number_ - 1;
  const auto only = [&](const auto& fits) -> std::optional<std::size_t> {
    const auto found = std::ranges::find_if(headings, fits);
    if (found == headings.end()) return std::nullopt;
    if (std::any_of(found + 1, headings.end(), fits)) {
      throw BadRow(fmt::format("two columns are named '{}'. Give its number instead", text_));
    }
    return found - headings.begin();
  };
  if (const auto exact = only([&](std::string_view heading) { return heading == text_; })) return exact;
  return only([wanted = plain_heading(text_)](std::string_view heading) { return plain_heading(heading) == wanted; });
}

std::string plain_heading(std::string_view heading) {
  std::string plain;
  for (const unsigned char letter : heading) {
    if (letter != ' ' && letter != '_' && letter != '-') plain += static_cast<char>(std::tolower(letter));
  }
  return plain;
}

}  // namespace tally::cli
