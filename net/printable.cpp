#include "net/printable.hpp"

#include <fmt/core.h>

#include <boost/nowide/utf/utf.hpp>

namespace tally {
namespace {

namespace utf = boost::nowide::utf;

bool is_harmless(utf::code_point point) {
  const auto within = [point](utf::code_point first, utf::code_point last) { return point >= first && point <= last; };
  const bool is_control = point < 0x20 || within(0x7f, 0x9f);
  const bool moves_text = within(0x2028, 0x202e) || within(0x2066, 0x2069);
  return point != utf::illegal && point != utf::incomplete && !is_control && !moves_text;
}

std::string escaped(char byte) {
  if (byte == '\n') return "\\n";
  if (byte == '\r') return "\\r";
  if (byte == '\t') return "\\t";
  return fmt::format("\\x{:02x}", static_cast<unsigned char>(byte));
}

}  // namespace

std::string printable(std::string_view text) {
  std::string shown;
  for (const char* at = text.begin(); at != text.end();) {
    const char* next = at;
    if (is_harmless(utf::utf_traits<char>::decode(next, text.end()))) {
      shown.append(at, next);
      at = next;
    } else {
      shown += escaped(*at++);
    }
  }
  return shown;
}

}  // namespace tally
