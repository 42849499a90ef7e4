#pragma once

namespace tally {

/// A lookup in a large cache otherwise spends most of its time walking page tables.
void use_huge_pages();

}  // namespace tally
