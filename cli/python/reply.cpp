#include "cli/python/reply.hpp"

#include <utility>

#include "cli/common/output.hpp"
#include "engine/registry/spelling.hpp"

namespace perfvault {

void reply(const char* key, Json value) {
  Json line;
  line[key] = std::move(value);
  print_result(line.dump(-1, ' ', false, Json::error_handler_t::replace) + "\n");
}

std::string for_python(std::string_view text) { return spelled(text, Spelling::python); }

void ColumnBatches::add(const std::vector<Value>& row) {
  constexpr std::size_t rows_per_batch = 4096;
  columns_.resize(fields_.size());
  for (std::size_t column = 0; column < fields_.size(); ++column) {
    const auto append = [&]<class Held>(const Held& held) {
      if constexpr (std::is_same_v<Held, std::monostate>) {
        columns_[column].push_back(nullptr);
      } else {
        columns_[column].push_back(held);  // written as null unless it is finite
      }
    };
    std::visit(append, row[fields_[column]]);
  }
  if (!columns_.empty() && columns_.front().size() == rows_per_batch) flush();
}

void ColumnBatches::flush() {
  if (!columns_.empty()) reply("columns", std::exchange(columns_, {}));
}

Value value_from(const Json& json) {
  if (json.is_null()) return {};
  if (json.is_string()) return json.get<std::string>();
  if (json.is_number_integer()) return json.get<std::int64_t>();
  return json.get<double>();
}

}  // namespace perfvault
