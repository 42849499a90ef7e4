#pragma once

#include <span>
#include <string_view>

namespace tally::http {

struct Asset {
  std::string_view name;
  std::string_view bytes;
};

/// The files in assets/, which net/CMakeLists.txt compiles in.
std::span<const Asset> assets();

}  // namespace tally::http
