#include "importers/hpctoolkit/legacy_binary.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "importers/common/cursor.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::hpctoolkit {
namespace {

/// Checks the 24 bytes that both kinds of file begin with, and returns the version in them.
std::string_view read_version(BigEndianCursor& cursor, std::string_view magic) {
  if (cursor.take(magic.size()) != magic) {
    throw Error(fmt::format("it does not begin with \"{}\"; the file is damaged, or of another kind", magic));
  }
  const std::string_view version = cursor.take(5);
  if (cursor.take(1) != "b") throw Error("its header does not say big-endian; the file is damaged");
  return version;
}

[[noreturn]] void fail_version(std::string_view version, std::string_view known) {
  throw Error(fmt::format("its version is \"{}\", and perfvault reads {}", valid_utf8(version), known));
}

[[noreturn]] void fail_mismatch(std::string_view what, std::uint64_t found, std::uint64_t needed) {
  throw Error(fmt::format("it has {} {} where the XML needs {}, so the two are of different databases", found,
                          what, needed));
}

}  // namespace

void read_metric_db(std::string_view bytes, const Experiment& experiment, std::int64_t group,
                    ThreadCosts& costs) {
  BigEndianCursor cursor(bytes);
  const std::string_view version = read_version(cursor, "HPCPROF-metricdb__");
  if (version != "00.10") fail_version(version, "00.10");
  const std::uint64_t rows = cursor.read<std::uint32_t>();
  const std::uint64_t width = cursor.read<std::uint32_t>();
  const std::string_view matrix = cursor.take(rows, 8 * width);
  if (cursor.remaining() > 0) {
    throw Error(
        fmt::format("{} follow its values; the file is damaged", counted(cursor.remaining(), "byte")));
  }
  const std::uint64_t needed = std::max<std::uint64_t>(experiment.row_count, experiment.rows.size());
  if (rows != needed) fail_mismatch("rows", rows, needed);

  std::vector<Reading> readings;
  std::vector<bool> taken(width);
  for (const DbColumn& column : experiment.tables.db_columns) {
    if (column.group != 0 && column.group != group) continue;
    if (column.width != 0 && column.width != width) fail_mismatch("columns", width, column.width);
    if (column.column >= width) fail_mismatch("columns", width, column.column + std::uint64_t{1});
    if (taken[column.column])
      throw Error(fmt::format("the XML gives two metrics its column {}", column.column));
    taken[column.column] = true;
    readings.clear();
    for (Node node = 0; node < experiment.rows.size(); ++node) {
      const auto value =
          load<double, std::endian::big>(&matrix[8 * (experiment.rows[node] * width + column.column)]);
      if (value != 0) readings.push_back({node, experiment.statements[node] ? value : 0, value});
    }
    costs.add(column.metric, readings, binary_rounding);
  }
}

TraceFile open_hpctrace(std::string_view bytes, std::uint64_t ns_per_tick) {
  constexpr std::uint64_t data_centric = 1;
  constexpr std::uint64_t short_times = 2;
  TraceFile file{.layout = {.order = std::endian::big, .ns_per_tick = ns_per_tick}, .cut_off = bytes.empty()};
  if (bytes.empty()) return file;  // a run that was killed before its first write

  BigEndianCursor cursor(bytes);
  const std::string_view version = read_version(cursor, "HPCRUN-trace______");
  if (version != "01.00" && version != "01.01") fail_version(version, "01.00 and 01.01");
  const std::uint64_t flags = version == "01.01" ? cursor.read<std::uint64_t>() : 0;
  if ((flags & data_centric) != 0) file.layout.size = 16;
  if ((flags & short_times) != 0) file.layout.time_mask = (std::uint64_t{1} << 54) - 1;
  file.records = cursor.take(cursor.remaining() / file.layout.size, file.layout.size);
  file.cut_off = cursor.remaining() > 0;
  return file;
}

}  // namespace perfvault::hpctoolkit
