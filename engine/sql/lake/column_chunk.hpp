#pragma once

#include <initializer_list>
#include <unordered_map>

#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// One column, in the buffers that Apache Arrow has for it in memory.
struct ChunkColumn {
  std::string_view name;
  std::string_view type = "null";     // "integer", "real" or "text", from the first value that is not NULL
  std::vector<std::uint8_t> valid;    // a bit for each row
  std::vector<std::int64_t> values;   // integers, the bits of reals, or the numbers of texts
  std::vector<std::int32_t> offsets;  // of the distinct texts, and their end
  std::string texts;

  /// A real that is not finite is NULL.
  void add(const Cell& cell);

 private:
  std::int64_t number_of(std::string_view text);

  std::unordered_map<std::string, std::int64_t> numbers_;
  std::string last_text_;
  std::int64_t last_number_ = -1;
};

/// Rows of one table, kept column by column. The names must outlive it.
struct ColumnChunk {
  using NamedCell = std::pair<std::string_view, Cell>;

  std::string_view table;
  std::vector<ChunkColumn> columns;
  std::size_t rows = 0;

  /// Every row has the same names in the same order.
  void add(std::initializer_list<NamedCell> row);
  std::size_t bytes() const;
};

}  // namespace perfvault
