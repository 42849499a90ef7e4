#include "tools/cli/loader.hpp"

#include <fmt/format.h>

#include "replica/config.hpp"
#include "tools/cli/click_time.hpp"

namespace tally::cli {
namespace {

/// A request holds the node up for well under a millisecond, and the window keeps it busy through a sync.
constexpr std::size_t likes_per_request = 512;
constexpr std::size_t window_rows = 32768;
constexpr std::size_t send_bytes = 64 * kibibyte;

void check_row_name(std::string_view name, std::string_view part) {
  if (name.empty()) throw BadRow(fmt::format("the {} is empty", part));
  if (name.size() > max_name_bytes) throw BadRow(fmt::format("the {} is longer than 64 KiB", part));
  if (!is_utf8(name)) throw BadRow(fmt::format("the {} '{}' is not UTF-8. Convert the file with iconv", part, name));
}

}  // namespace

Loader::Loader(Connection& node, const LineInput& input, std::string prefix)
    : node_(node), input_(input), progress_("row", input.size()), key_(std::move(prefix)), prefix_bytes_(key_.size()) {}

void Loader::add_like(std::string_view post, std::string_view user, std::optional<std::string_view> time) {
  check_row_name(post, "post");
  check_row_name(user, "user");
  key_.resize(prefix_bytes_);
  key_ += post;
  if (key_.size() > max_name_bytes) throw BadRow("the post with its prefix is longer than 64 KiB");
  const fmt::format_int at(time ? parse_click_time(*time) : 0);
  encode_word(likes_, key_);
  encode_word(likes_, user);
  encode_word(likes_, time ? std::string_view(at.data(), at.size()) : "*");
  like_lines_.push_back(input_.line_number());
  ++counts_.read;
  if (like_lines_.size() == likes_per_request || likes_.size() >= send_bytes) end_likes();
}

void Loader::add_piece(std::span<const std::string> piece) {
  // The node would refuse such a request outright, which would end the import.
  std::size_t bytes = 0;
  for (const std::string& word : piece) {
    if (word.size() > max_value_bytes) throw BadRow("a value is longer than 64 MiB");
    bytes += word.size() + 16;
  }
  if (bytes > max_request_bytes / 2) throw BadRow("the row holds more than 128 MiB");
  if (prefix_bytes_ + piece.front().size() > max_name_bytes) throw BadRow("the key is longer than 64 KiB");
  encode_word_count(unsent_, 2 + piece.size());
  encode_word(unsent_, "TALLY");
  encode_word(unsent_, "IMPORT");
  encode_word(unsent_, key_.substr(0, prefix_bytes_) + piece.front());
  for (const std::string& word : piece.subspan(1)) encode_word(unsent_, word);
  ++counts_.read;
  end_request({input_.line_number()});
}

void Loader::refuse(std::string_view why) {
  ++counts_.read;
  report(input_.line_number(), why);
}

void Loader::finish() {
  end_likes();
  send(0);
  progress_.wipe();
}

void Loader::end_likes() {
  if (like_lines_.empty()) return;
  encode_word_count(unsent_, 1 + 3 * like_lines_.size());
  encode_word(unsent_, "LIKES.IMPORT");
  unsent_.raw(likes_.view());
  likes_.clear();
  end_request(std::exchange(like_lines_, {}));
}

void Loader::end_request(std::vector<std::uint64_t> lines) {
  unanswered_rows_ += lines.size();
  unanswered_.push_back(std::move(lines));
  if (unsent_.size() >= send_bytes) send(window_rows);
}

void Loader::send(std::size_t may_stay_unanswered) {
  node_.send(unsent_.view());
  unsent_.reset(mebibyte);
  for (; unanswered_rows_ > may_stay_unanswered; unanswered_.pop_front()) {
    settle(node_.receive(), unanswered_.front());
    unanswered_rows_ -= unanswered_.front().size();
  }
  progress_.show(input_.position(), counts_.read);
}

void Loader::settle(const RespValue& reply, const std::vector<std::uint64_t>& lines) {
  check_reply(reply);
  const auto added = static_cast<std::uint64_t>(reply.items.at(0).integer);
  const std::vector<RespValue>& refusals = reply.items.at(1).items;
  for (std::size_t i = 0; i + 1 < refusals.size(); i += 2) {
    report(lines.at(static_cast<std::size_t>(refusals[i].integer)), refusals[i + 1].text);
  }
  counts_.added += added;
  counts_.unchanged += lines.size() - added - refusals.size() / 2;
}

void Loader::report(std::uint64_t line, std::string_view why) {
  ++counts_.refused;
  progress_.wipe();
  complain(fmt::format("line {}: {}", line, why));
}

}  // namespace tally::cli
