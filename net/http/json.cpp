#include "net/http/json.hpp"

#include <nlohmann/json.hpp>

#include "net/base64.hpp"

namespace tally::http {
namespace {

/// Builds nothing, so a large or deep document takes little memory.
struct FaultFinder : nlohmann::detail::json_sax_acceptor<nlohmann::json> {
  bool parse_error(std::size_t /*position*/, const std::string& /*token*/, const nlohmann::json::exception& error) {
    constexpr std::size_t max_fault_bytes = 200;
    const std::string_view text = error.what();
    fault = text.substr(text.find("] ") + 2, max_fault_bytes);
    return false;
  }

  std::optional<std::string> fault;
};

}  // namespace

std::string json_name(std::string_view bytes) {
  try {
    return nlohmann::json(bytes).dump();
  } catch (const nlohmann::json::type_error&) {
    return R"({"base64":")" + to_base64(bytes) + R"("})";
  }
}

std::optional<std::string> json_fault(std::string_view text) {
  // The library lets these two pass, and most others do not.
  if (text.find('\0') != std::string_view::npos) return "it holds a zero byte";
  if (text.starts_with("\xef\xbb\xbf")) return "it starts with a byte order mark";
  FaultFinder finder;
  nlohmann::json::sax_parse(text, &finder);
  return finder.fault;
}

}  // namespace tally::http
