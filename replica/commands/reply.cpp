#include "replica/commands/reply.hpp"

#include <string>

namespace tally {

void Reply::verbatim(std::string_view text) {
  if (!resp3_) return bulk(text);
  constexpr std::string_view format = "txt:";
  counted('=', format.size() + text.size());
  out_->raw(format);
  out_->raw(text);
  out_->raw("\r\n");
}

void Reply::line(char type, std::string_view text) {
  out_->fixed(type);
  // A line break in a user's text would pass for another reply.
  for (const char c : text.substr(0, text.find_last_not_of("\r\n") + 1)) out_->fixed(c == '\r' || c == '\n' ? ' ' : c);
  out_->raw("\r\n");
}

}  // namespace tally
