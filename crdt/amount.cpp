#include "crdt/amount.hpp"

#include <algorithm>

namespace tally {
namespace {

constexpr std::size_t max_whole_digits = 36;

bool all_digits(std::string_view text) {
  return std::ranges::all_of(text, [](char c) { return c >= '0' && c <= '9'; });
}

}  // namespace

std::optional<Amount> Amount::parse(std::string_view text) {
  const bool negative = text.starts_with('-');
  if (negative || text.starts_with('+')) text.remove_prefix(1);
  const std::string_view before = text.substr(0, text.find('.'));
  const std::string_view after = text.substr(std::min(text.size(), before.size() + 1));
  if (before.size() > max_whole_digits || after.size() > places || before.size() + after.size() == 0 ||
      !all_digits(before) || !all_digits(after)) {
    return std::nullopt;
  }
  Amount amount;
  for (const char digit : before) amount.whole_ = amount.whole_ * 10 + static_cast<unsigned>(digit - '0');
  std::uint64_t place = one;
  for (const char digit : after) amount.fraction_ += (place /= 10) * static_cast<unsigned>(digit - '0');
  return negative ? -amount : amount;
}

std::string Amount::to_string() const {
  if (const auto integer = to_integer()) return std::to_string(*integer);
  const bool negative = (whole_ >> 127) != 0;
  const Amount size = negative ? -*this : *this;
  std::string text;
  for (Whole rest = size.whole_; rest != 0 || text.empty(); rest /= 10) text += static_cast<char>('0' + rest % 10);
  if (negative) text += '-';
  std::ranges::reverse(text);
  if (size.fraction_ == 0) return text;
  const std::string digits = std::to_string(one + size.fraction_);
  return text + '.' + digits.substr(1, digits.find_last_not_of('0'));
}

// amount := zigzag(low 64 bits) zigzag(high 64 bits, less the sign of the low ones) varint(fraction)
void Amount::encode(Bytes& out) const {
  const auto low = static_cast<std::int64_t>(whole_);
  out.zigzag(low);
  out.zigzag(static_cast<std::int64_t>((whole_ - static_cast<Whole>(low)) >> 64));
  out.varint(fraction_);
}

Amount Amount::decode(ByteReader& in) {
  Amount amount(in.zigzag());
  amount.whole_ += static_cast<Whole>(in.zigzag()) << 64;
  amount.fraction_ = in.varint();
  if (amount.fraction_ >= one) ByteReader::fail("a fraction is too large");
  return amount;
}

}  // namespace tally
