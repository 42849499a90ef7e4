#include "net/request_parser.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "net/inline_request.hpp"

namespace tally {
namespace {

constexpr std::size_t batch_requests = 128;
constexpr std::size_t batch_words = 2048;
constexpr std::size_t kept_words = 64 * kibibyte;
constexpr std::size_t max_length_digits = 18;

bool is_digit(char letter) { return letter >= '0' && letter <= '9'; }

}  // namespace

/// A cursor in the input. Each step returns whether it got past a whole element; if not, the batch's `next` says why.
class RequestParser::Scan {
 public:
  Scan(std::string_view input, bool authenticated, RequestBatch& batch)
      : input_(input), authenticated_(authenticated), batch_(batch) {}

  [[nodiscard]] std::size_t offset() const { return at_; }
  [[nodiscard]] Progress progress() const { return {at_ - start_, missing_}; }

  /// Adds the request's words to the batch. An empty request has none.
  bool request() {
    start_ = at_;
    if (at_ == input_.size()) return stop(Next::Incomplete);
    return input_[at_] == '*' ? count() && arguments<true>() : line();
  }

  /// Checks what has arrived of the first request since last time, and keeps no words.
  bool rest_of_request(const Progress& progress) {
    at_ = progress.checked_bytes;
    missing_ = progress.missing_arguments;
    return input_[0] == '*' ? arguments<false>() : line_end();
  }

 private:
  enum class Length { Read, Incomplete, Invalid };

  bool stop(Next next) {
    batch_.next_ = next;
    return false;
  }
  [[gnu::cold]] bool fail(std::string_view why) {
    batch_.error_ = why;
    return stop(Next::Error);
  }

  /// Reads "123\r\n" at `at`, and moves `at` past it.
  Length length(std::size_t& at, std::size_t& number) const {
    const std::size_t first = at;
    const std::size_t last = std::min(input_.size(), first + max_length_digits);
    for (number = 0; at < last && is_digit(input_[at]); ++at) number = number * 10 + (input_[at] - '0');
    if (at == input_.size()) return Length::Incomplete;
    if (input_[at] != '\r' || at == first || (input_[first] == '0' && at - first > 1)) return Length::Invalid;
    if (at + 1 == input_.size()) return Length::Incomplete;
    at += 2;
    return input_[at - 1] == '\n' ? Length::Read : Length::Invalid;
  }

  bool count() {
    const bool negative = at_ + 1 < input_.size() && input_[at_ + 1] == '-';
    std::size_t at = at_ + (negative ? 2 : 1);
    std::size_t number = 0;
    const Length outcome = length(at, number);
    if (outcome == Length::Incomplete) return stop(Next::Incomplete);
    if (outcome == Length::Invalid) return fail("invalid multibulk length");
    if (negative) number = 0;
    if (!authenticated_ && number > max_unauthenticated_arguments) return fail("unauthenticated multibulk length");
    if (number > max_arguments) {
      return fail(fmt::format("invalid multibulk length: a request holds at most {} arguments", max_arguments));
    }
    at_ = at;
    missing_ = number;
    return true;
  }

  template <bool Keep>
  bool arguments() {
    const std::size_t limit = authenticated_ ? max_value_bytes : max_unauthenticated_argument_bytes;
    for (; missing_ > 0; --missing_) {
      if (at_ == input_.size()) return stop(Next::Incomplete);
      if (input_[at_] != '$') return fail_on_type();
      std::size_t at = at_ + 1;
      std::size_t size = 0;
      const Length outcome = length(at, size);
      if (outcome == Length::Incomplete) return stop(Next::Incomplete);
      if (outcome == Length::Invalid) return fail("invalid bulk length");
      const std::size_t end = at + size + 2;
      if (size > limit || end - start_ > max_request_bytes) return fail_on_size(size);
      if (end > input_.size()) return stop(Next::Incomplete);
      if (input_[end - 2] != '\r' || input_[end - 1] != '\n') return fail("invalid CRLF in request");
      if constexpr (Keep) batch_.words_.emplace_back(input_.data() + at, size);
      at_ = end;
    }
    return true;
  }

  [[gnu::cold]] bool fail_on_type() {
    const char found = input_[at_];
    return fail(fmt::format("expected '$', got '{}'", found >= ' ' && found <= '~' ? found : ' '));
  }

  [[gnu::cold]] bool fail_on_size(std::size_t size) {
    if (!authenticated_) return fail("unauthenticated bulk length");
    if (size > max_value_bytes) {
      return fail(fmt::format("invalid bulk length: a value holds at most {} MiB", max_value_bytes / mebibyte));
    }
    return fail(fmt::format("too big request: a request holds at most {} MiB", max_request_bytes / mebibyte));
  }

  /// Moves to the next newline.
  bool line_end() {
    at_ = std::min(input_.substr(0, start_ + max_line_bytes + 1).find('\n', at_), input_.size());
    if (at_ - start_ > max_line_bytes) return fail("too big inline request");
    return at_ < input_.size() || stop(Next::Incomplete);
  }

  bool line() {
    if (!line_end()) return false;
    const std::size_t first_word = batch_.words_.size();
    const bool balanced = split_inline_request(input_.substr(start_, at_ - start_), batch_.words_, batch_.unquoted_);
    if (is_web_request(std::span(batch_.words_).subspan(first_word))) return stop(Next::WebRequest);
    ++at_;
    return balanced || fail("unbalanced quotes in request");
  }

  std::string_view input_;
  bool authenticated_;
  RequestBatch& batch_;
  std::size_t start_ = 0;
  std::size_t at_ = 0;
  std::size_t missing_ = 0;
};

void RequestBatch::clear() {
  words_.clear();
  if (words_.capacity() > kept_words) words_.shrink_to_fit();
  marks_.clear();
  requests_.clear();
  if (!unquoted_.empty()) unquoted_.clear();
  end_ = 0;
  next_ = Next::Unknown;
}

void RequestParser::parse(std::string_view input, bool authenticated, RequestBatch& batch) {
  batch.clear();
  if (const Progress progress = std::exchange(progress_, {}); progress.checked_bytes > 0) {
    if (Scan check(input, authenticated, batch); !check.rest_of_request(progress)) {
      progress_ = check.progress();
      return;
    }
  }

  Scan scan(input, authenticated, batch);
  std::size_t words = 0;
  while (batch.marks_.size() < (authenticated ? batch_requests : 1) && words < batch_words && scan.request()) {
    if (batch.words_.size() > words) batch.marks_.push_back({batch.end_, words});
    batch.end_ = scan.offset();
    words = batch.words_.size();
  }
  // Progress is kept only if the caller is sure to come back with this request first.
  if (batch.next_ == Next::Incomplete && batch.marks_.empty()) progress_ = scan.progress();

  for (std::size_t index = 0; index < batch.marks_.size(); ++index) {
    const std::size_t end = index + 1 < batch.marks_.size() ? batch.marks_[index + 1].word : words;
    batch.requests_.emplace_back(batch.words_.data() + batch.marks_[index].word, batch.words_.data() + end);
  }
}

}  // namespace tally
