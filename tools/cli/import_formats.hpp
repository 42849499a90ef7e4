// Each of these reads the input to its end and passes the rows to the loader.
#pragma once

#include "tools/cli/columns.hpp"
#include "tools/cli/loader.hpp"

namespace tally::cli {

/// See detect_layout for `has_header`.
void load_csv_likes(LineInput& input, Loader& loader, const LikeParts<Column>& columns, std::optional<bool> has_header);
void load_json_likes(LineInput& input, Loader& loader, const LikeParts<Column>& columns);
/// What `tally export` wrote.
void load_export(LineInput& input, Loader& loader);

/// Judges by the first line that is not blank.
bool holds_json(LineInput& input);

}  // namespace tally::cli
