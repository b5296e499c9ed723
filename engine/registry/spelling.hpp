// Turns the mentions in a text (schema/base/mention.hpp) into a front end's own words.
#pragma once

#include "engine/table.hpp"

namespace perfvault {

enum class Spelling : std::uint8_t {
  command_line,  // --order-by version, 'perfvault top'
  sql,           // the argument order_by = 'version', top()
  python,        // order_by='version', store.top()
};

std::string spelled(std::string_view text, Spelling spelling);
/// Its notes, and the cells of its sentences.
Table spelled(Table table, Spelling spelling);

/// "--order-by" for "order_by".
std::string flag_of(std::string_view parameter);
/// The hidden column that takes the argument. Its prefix keeps it apart from the result's keys.
inline std::string sql_column_of(std::string_view parameter) { return std::string("arg_").append(parameter); }
std::string quoted_for_sql(std::string_view text);

/// "critical_path" for "critical-path", and "from_" for "from", which Python reserves.
std::string python_name(std::string_view name);
/// A whole number as it is, and anything else in quotes.
std::string python_literal(std::string_view text);

}  // namespace perfvault
