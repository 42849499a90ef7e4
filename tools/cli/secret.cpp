#include "tools/cli/secret.hpp"

#include <fmt/core.h>

#include <cstdlib>
#include <fstream>
#include <system_error>

#include "tools/cli/command_line.hpp"

namespace tally::cli {
namespace {

constexpr std::size_t max_secret_bytes = 4096;

std::string read_secret_file(const std::string& file) {
  std::string secret(max_secret_bytes + sizeof "\r\n", '\0');
  std::ifstream in(file, std::ios::binary);
  in.read(secret.data(), static_cast<std::streamsize>(secret.size()));
  if (!in.is_open() || in.bad()) throw std::system_error(errno, std::generic_category(), "cannot read " + file);
  secret.resize(static_cast<std::size_t>(in.gcount()));
  if (secret.ends_with('\n')) secret.resize(secret.size() - (secret.ends_with("\r\n") ? 2 : 1));
  if (secret.empty()) throw std::runtime_error(file + " is empty: it must hold the password or secret");
  return secret;
}

}  // namespace

std::string read_secret(const char* variable, const std::string& file) {
  const char* value = std::getenv(variable);
  std::string secret = !file.empty() ? read_secret_file(file) : value != nullptr ? value : "";
  if (secret.size() > max_secret_bytes) {
    throw UsageError(fmt::format("{} holds more than {} bytes", file.empty() ? variable : file, max_secret_bytes));
  }
  return secret;
}

}  // namespace tally::cli
