#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace perfvault {

enum class DecimalMark : std::uint8_t { point, comma };

/// What the user says of a table. Columns go by their headings; one that is not named may be guessed.
struct TableOptions {
  std::vector<std::string> time_columns;  // several are a region each
  std::vector<std::string> run_columns;
  std::vector<std::string> metric_columns;
  std::vector<std::string> tag_columns;
  std::vector<std::string> summed_columns;  // rows that differ in these alone are added up
  std::optional<std::string> rank_column, thread_column, region_column;
  std::optional<std::string> inclusive_column, calls_column, date_column;
  std::optional<std::string> total_region;
  std::map<std::string, std::string> outer_regions;  // by the region within
  std::optional<DecimalMark> decimal_mark;

  bool operator==(const TableOptions&) const = default;
};

}  // namespace perfvault
