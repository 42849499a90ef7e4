#include "tools/cli/click_time.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <charconv>
#include <chrono>
#include <ctime>
#include <optional>
#include <string>

#include "tools/cli/line_input.hpp"

namespace tally::cli {
namespace {

/// In the year 2286.
constexpr Millis latest_seconds = 9'999'999'999;
/// In 1973. Between this and the number above, neither unit gives a likely time.
constexpr Millis earliest_millis = 100'000'000'000;
constexpr Millis latest_millis = latest_seconds * 1000;
/// The years 2000 to 2100, as spreadsheets count days.
constexpr Millis first_day_number = 36'526;
constexpr Millis last_day_number = 73'051;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

[[noreturn]] void refuse_time(std::string_view text, std::string_view why) {
  throw BadRow(fmt::format("the time '{}' {}. Write it as Unix seconds or milliseconds, or like 2024-01-31T12:00:00Z",
                           text.substr(0, 60), why));
}

/// Takes ".25" or ",25" off the front, and returns it in thousandths.
Millis take_fraction(std::string_view& rest) {
  if (rest.size() < 2 || (rest[0] != '.' && rest[0] != ',') || !is_digit(rest[1])) return 0;
  rest.remove_prefix(1);
  Millis fraction = 0;
  for (Millis weight = 100; !rest.empty() && is_digit(rest[0]); weight /= 10, rest.remove_prefix(1)) {
    fraction += (rest[0] - '0') * weight;
  }
  return fraction;
}

std::chrono::year_month_day civil_date(int year, int month, int day) { return std::chrono::year(year) / month / day; }

bool could_be_a_date(Millis number) {
  const auto digits = static_cast<int>(number);
  return number >= 1970'01'01 && number <= 2100'12'31 &&
         civil_date(digits / 10000, digits / 100 % 100, digits % 100).ok();
}

std::optional<Millis> parse_unix_time(std::string_view text) {
  Millis number = 0;
  const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
  if (error != std::errc()) return std::nullopt;
  std::string_view rest(end, text.end());
  const bool could_be_thousands = rest.size() == 4 && number < 1000;
  const Millis fraction = take_fraction(rest);
  if (!rest.empty()) return std::nullopt;
  if (could_be_thousands || could_be_a_date(number)) refuse_time(text, "is ambiguous");
  if (number >= first_day_number && number <= last_day_number)
    refuse_time(text, "looks like a spreadsheet's day number");
  if (text[0] != '-' && number <= latest_seconds) return number * 1000 + fraction;
  if (number < earliest_millis || number > latest_millis) refuse_time(text, "is out of range");
  return number;
}

/// Reads fields off the front of a text.
class DateScanner {
 public:
  explicit DateScanner(std::string_view text) : text_(text), rest(text_) {}

  /// Takes the first of these strptime formats that fits.
  bool take(std::initializer_list<const char*> formats) {
    for (const char* format : formats) {
      std::tm tried = fields;
      if (const char* end = strptime(rest.data(), format, &tried)) {
        fields = tried;
        rest = std::string_view(end, rest.end());
        return true;
      }
    }
    return false;
  }

 private:
  std::string text_;

 public:
  std::string_view rest;
  std::tm fields{};
};

Millis parse_date(std::string_view text) {
  const auto leading_digits = std::ranges::find_if_not(text, is_digit) - text.begin();
  DateScanner scanner(text);
  const bool has_date = leading_digits == 4   ? scanner.take({"%Y-%m-%d", "%Y/%m/%d", "%Y.%m.%d"})
                        : leading_digits == 8 ? scanner.take({"%Y%m%d"})
                                              : scanner.take({"%d %b %Y", "%d-%b-%Y", "%a, %d %b %Y", "%b %d, %Y"});
  if (!has_date && DateScanner(text).take({"%d/%d/%y", "%d.%d.%y", "%d-%d-%y"})) {
    refuse_time(text, "is ambiguous, since its day could come before or after its month");
  }
  Millis fraction = 0;
  if (scanner.take({"T%H:%M:%S", " %I:%M:%S %p", " %I:%M %p", " %H:%M:%S", "T%H%M%S"})) {
    fraction = take_fraction(scanner.rest);
    scanner.take({" %z", " UTC", " GMT"});
  } else if (scanner.take({"T%H:%M", " %H:%M"})) {
    scanner.take({" %z", " UTC", " GMT"});
  }
  std::tm& fields = scanner.fields;
  const bool exists = civil_date(fields.tm_year + 1900, fields.tm_mon + 1, fields.tm_mday).ok();
  if (!has_date || !scanner.rest.empty() || !exists) refuse_time(text, "cannot be read");
  const long zone_seconds = fields.tm_gmtoff;
  const Millis time = (timegm(&fields) - zone_seconds) * 1000 + fraction;
  if (time < 0 || time > latest_millis) refuse_time(text, "is out of range");
  return time;
}

}  // namespace

Millis parse_click_time(std::string_view text) {
  text = trimmed(text);
  if (text.empty()) throw BadRow("the time is empty");
  if (const std::optional<Millis> time = parse_unix_time(text)) return *time;
  return parse_date(text);
}

}  // namespace tally::cli
