#include <fmt/core.h>

#include "tools/cli/client.hpp"
#include "tools/cli/import_formats.hpp"
#include "tools/cli/subcommands.hpp"

namespace tally::cli {
namespace {

struct ImportOptions {
  std::string file;
  std::optional<std::string> post;
  std::optional<std::string> user;
  std::optional<std::string> time;
  std::string prefix;
  bool header = false;
  bool no_header = false;

  /// None for an export.
  [[nodiscard]] std::optional<LikeParts<Column>> columns() const {
    if (header && no_header) throw UsageError("--header and --no-header exclude each other");
    if (!post && !user && !time) return std::nullopt;
    if (!post || !user) throw UsageError("both --post and --user are needed");
    if (*post == *user) throw UsageError("--post and --user name the same column");
    return LikeParts<Column>{Column(*post), Column(*user), time ? std::optional(Column(*time)) : std::nullopt};
  }
};

[[noreturn]] void fail_midway(const std::exception& cause, const Loader::Counts& counts) {
  throw std::runtime_error(fmt::format("the import stopped with {} confirmed, and is safe to run again: {}",
                                       counted(counts.added + counts.unchanged, "row"), cause.what()));
}

}  // namespace

int run_import(CommandLine& line) {
  ImportOptions options;
  line.add("FILE", &options.file, "CSV, TSV, JSON Lines or an export; - is standard input").required();
  line.add("--post COL", &options.post, "The posts' column: a heading, or a number from 1");
  line.add("--user COL", &options.user, "The users' column");
  line.add("--time COL", &options.time, "When each like was made: Unix seconds or milliseconds, or ISO 8601");
  line.add("--prefix P", &options.prefix, "Goes before each key");
  line.add("--header", &options.header, "With numbered columns: the first row is a header");
  line.add("--no-header", &options.no_header, "With numbered columns: the first row is a like");
  const Client client(line, bulk_timeout);
  line.parse();

  const std::optional<LikeParts<Column>> columns = options.columns();
  LineInput input(options.file);
  Connection node = client.connect();
  node.call({"PING"});
  Loader loader(node, input, options.prefix);
  try {
    if (!columns) {
      load_export(input, loader);
    } else if (holds_json(input)) {
      load_json_likes(input, loader, *columns);
    } else {
      const bool is_told = options.header || options.no_header;
      load_csv_likes(input, loader, *columns, is_told ? std::optional(options.header) : std::nullopt);
    }
    loader.finish();
  } catch (const ConnectionError& error) {
    fail_midway(error, loader.counts());
  } catch (const Refusal& error) {
    fail_midway(error, loader.counts());
  }

  const auto [read, added, unchanged, refused] = loader.counts();
  if (read == 0) complain("the input has no rows.");
  client.report({{"read", read}, {"new", added}, {"unchanged", unchanged}, {"refused", refused}},
                fmt::format("{} read: {} new, {} unchanged, {} refused.", counted(read, "row"), grouped(added),
                            grouped(unchanged), grouped(refused)));
  return refused == 0 ? 0 : 1;
}

}  // namespace tally::cli
