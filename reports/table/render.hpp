#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <string>

#include "engine/table.hpp"

namespace perfvault {

enum class TableFormat : std::uint8_t { table, csv, json, markdown };
/// In that order.
std::vector<std::string> table_format_names();

/// The rows, ending in a newline, without the notes. Only `table` heeds `terminal_width`; 0 is no limit.
std::string render_table(const Table& table, TableFormat format, std::size_t terminal_width = 0);

/// A line of prose in which no word becomes markup, a link or a mention.
std::string markdown_line(std::string_view text);

/// A table whose rows come one at a time, in memory that does not grow with them.
class TableWriter {
 public:
  TableWriter(const std::vector<Field>& fields, TableFormat format);
  TableWriter(const TableWriter&) = delete;
  TableWriter& operator=(const TableWriter&) = delete;
  ~TableWriter();

  void add(const std::vector<Value>& row);
  /// Nothing is written before this call, so a failure leaves no half table and a pager holds up no query.
  void finish(std::size_t terminal_width, const std::function<void(std::string_view)>& write);

 private:
  struct State;
  std::unique_ptr<State> state_;
};

}  // namespace perfvault
