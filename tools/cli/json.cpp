#include "tools/cli/json.hpp"

#include <fmt/core.h>
#include <sodium/utils.h>

#include "crdt/bytes.hpp"
#include "tools/cli/terminal.hpp"

namespace tally::cli {

Json json_text(std::string_view bytes) {
  if (is_utf8(bytes)) return bytes;
  std::string encoded(sodium_base64_encoded_len(bytes.size(), sodium_base64_VARIANT_ORIGINAL), '\0');
  sodium_bin2base64(encoded.data(), encoded.size(), reinterpret_cast<const unsigned char*>(bytes.data()), bytes.size(),
                    sodium_base64_VARIANT_ORIGINAL);
  encoded.pop_back();
  return {{"base64", std::move(encoded)}};
}

std::string bytes_of(const Json& text) {
  if (text.is_string()) return text.get<std::string>();
  if (!text.contains("base64") || !text["base64"].is_string()) throw Malformed(R"(expected text or {"base64": ...})");
  const auto& encoded = text["base64"].get_ref<const std::string&>();
  std::string bytes(encoded.size(), '\0');
  std::size_t size = 0;
  if (sodium_base642bin(reinterpret_cast<unsigned char*>(bytes.data()), bytes.size(), encoded.data(), encoded.size(),
                        nullptr, &size, nullptr, sodium_base64_VARIANT_ORIGINAL) != 0) {
    throw Malformed("invalid base64");
  }
  bytes.resize(size);
  return bytes;
}

std::string to_line(const Json& value) {
  std::string line = value.dump();
  return printable(line) == line ? line : value.dump(-1, ' ', /*ensure_ascii=*/true);
}

void print_json(const Json& value) { fmt::print("{}\n", to_line(value)); }

}  // namespace tally::cli
