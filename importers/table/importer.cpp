#include "importers/table/importer.hpp"

#include <fmt/core.h>
#include <glib.h>

#include <algorithm>

#include "importers/common/input.hpp"
#include "importers/table/columns.hpp"
#include "importers/table/csv.hpp"
#include "importers/table/exported.hpp"
#include "importers/table/json.hpp"
#include "importers/table/run_hashes.hpp"
#include "importers/table/timers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace table {
namespace {

void expect_utf8(std::string_view text) {
  const char* end = nullptr;
  if (g_utf8_validate_len(text.data(), text.size(), &end) != 0) return;
  throw Error(
      fmt::format("line {}: it is not UTF-8 text; save the table as \"CSV UTF-8\", or convert it with iconv",
                  std::count(text.data(), end, '\n') + 1));
}

bool has_ending(std::string_view path, std::initializer_list<std::string_view> endings) {
  const std::string name = lower_case(without_compression_suffix(path));
  return std::ranges::any_of(endings, [&](std::string_view ending) { return name.ends_with(ending); });
}

/// By its name a file is a table even if it is a faulty one, so that the message can say why.
bool claim_table(Source& source) {
  if (source.is_folder || source.prefix.empty()) return false;
  const std::string_view text = without_byte_order_mark(source.prefix);
  return has_ending(source.path, {".csv", ".tsv", ".json", ".jsonl"}) || looks_like_json(text) ||
         looks_like_csv(text);
}

Grid read_grid(const std::string& path, const TableOptions& options) {
  const FileBytes file(path);
  const std::string_view text = without_byte_order_mark(file.bytes());
  expect_utf8(text);
  if (looks_like_json(text) || (has_ending(path, {".json", ".jsonl"}) && !looks_like_csv(text)))
    return read_json(text);
  return read_csv(text, [&](std::string_view cell) {
    return options.time_columns.empty() ? names_the_time(cell)
                                        : heading_key(cell) == heading_key(options.time_columns.front());
  });
}

NamedRuns read_table(const Source& source, const ImportOptions& options) {
  const Grid grid = read_grid(source.path, options.table);
  if (grid.rows() == 0) throw Error("it has headings, but no rows below them");
  std::optional<NamedRuns> exported =
      options.table.time_columns.empty() ? read_export(grid, options.table) : std::nullopt;
  NamedRuns result = exported ? std::move(*exported) : read_timers(grid, options);
  result.notes.insert(result.notes.end(), grid.notes.begin(), grid.notes.end());
  hash_runs(result.runs);
  return result;
}

}  // namespace
}  // namespace table

const Importer table_importer{.description = "tables of timers (CSV, JSON)",
                              .claim = table::claim_table,
                              .read_runs = table::read_table,
                              .is_last_resort = true};

}  // namespace perfvault
