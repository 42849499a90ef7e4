#pragma once

#include <memory>
#include <string>

#include "persist/disk.hpp"

namespace tally {

/// The caller keeps other processes away from the file.
std::unique_ptr<Table> open_lmdb_table(const std::string& path);

}  // namespace tally
