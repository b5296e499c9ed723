#pragma once

#include "engine/table.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// Adds the virtual tables, the table-valued functions and the aggregates.
void add_sql_features(sqlite3* connection);

/// Runs one statement of the user's, which can only read. Adds the features above to the connection.
/// `start` gets the fields, and then `add` each row. Before them, `prepare` may bind its parameters.
void run_query(StoreReader& reader, std::string_view sql,
               const std::function<void(std::vector<Field>)>& start,
               const std::function<void(std::vector<Value>)>& add,
               const std::function<void(Query&)>& prepare = {});

/// A name that repeats gets ":1", ":2" and so on, since JSON needs every key to differ.
std::vector<Field> fields_of(const Query& query);
/// The current row. A blob becomes hexadecimal text.
std::vector<Value> row_of(const Query& query);

/// The tables, views and table-valued functions that a user's query may name, in order.
std::vector<std::string> public_table_names(sqlite3* connection);

}  // namespace perfvault
