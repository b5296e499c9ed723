// The fields that many tables share.
#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

inline Value optional_value(const std::optional<std::int64_t>& value) {
  return value ? Value(*value) : Value();
}
inline Value text_or_null(const std::string& text) { return text.empty() ? Value() : Value(text); }

/// Each starts a table of rows about trials: `trial_id` and `trial`, then `more`.
std::vector<Field> trial_fields(Audience audience, const std::vector<Field>& more);
std::vector<Value> trial_row(const TrialInfo& trial, const std::vector<Value>& more);

/// Gives programs a last column `group`, and people a first one if any row has a group.
void add_group_column(Table& table, const std::vector<std::string>& group_of_row);

/// For a column that programs always get, and people only where it tells them something.
inline Audience shown_if(bool useful) { return useful ? Audience::all : Audience::programs; }

/// The style gives the column its type in SQL.
inline Field for_programs(std::string key, Style style = Style::text) {
  return {std::move(key), "", style, Audience::programs};
}

}  // namespace perfvault
