// Requests as people type them into telnet: words on a line, with shell-like quotes.
#pragma once

#include <deque>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace tally {

/// Appends the line's words, keeping the bytes of quoted ones in `unquoted`. False if its quotes are unbalanced.
bool split_inline_request(std::string_view line, std::vector<std::string_view>& words,
                          std::deque<std::string>& unquoted);

/// Whether the words are a line of an HTTP request.
bool is_web_request(std::span<const std::string_view> words);

}  // namespace tally
