#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>

namespace tally::cli {

/// A column as the user named it: by its heading, or by its number from 1.
class Column {
 public:
  /// Throws UsageError for the number 0.
  explicit Column(std::string text);

  [[nodiscard]] const std::string& text() const { return text_; }
  [[nodiscard]] bool is_number() const { return number_ != 0; }
  /// Its index. An exact heading beats one that differs in case, spaces or underscores. Throws BadRow if two fit alike.
  [[nodiscard]] std::optional<std::size_t> find(std::span<const std::string_view> headings) const;

 private:
  std::string text_;
  std::size_t number_ = 0;
};

/// Where the parts of a like are.
template <class Place>
struct LikeParts {
  Place post;
  Place user;
  std::optional<Place> time;
};

/// In lower case, without spaces, underscores and hyphens.
std::string plain_heading(std::string_view heading);

}  // namespace tally::cli
