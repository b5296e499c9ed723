#pragma once

#include <nlohmann/json.hpp>

#include "engine/table.hpp"

namespace perfvault {

using Json = nlohmann::json;

/// Writes one line of the reply.
void reply(const char* key, Json value);

/// With its mentions spelled as Python's keywords and methods.
std::string for_python(std::string_view text);

/// Replies with rows in batches, each a list of columns, which Python reads far faster than rows.
class ColumnBatches {
 public:
  /// `fields` are the positions in a row of the values to send.
  explicit ColumnBatches(std::vector<std::size_t> fields) : fields_(std::move(fields)) {}

  void add(const std::vector<Value>& row);
  /// Call it after the last row.
  void flush();

 private:
  std::vector<std::size_t> fields_;
  std::vector<Json> columns_;
};

Value value_from(const Json& json);

}  // namespace perfvault
