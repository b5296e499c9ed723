#pragma once

#include <map>

#include "tests/support/support.hpp"

namespace perfvault::testing {

/// One object of a command's JSON output. Asking for a missing key, or for another type, throws.
struct Row {
  std::map<std::string, std::optional<double>> numbers;  // and nulls
  std::map<std::string, std::string> texts;

  double number(const std::string& key) const;
  const std::string& text(const std::string& key) const;
  bool is_null(const std::string& key) const;
};

std::vector<Row> parse_rows(std::string_view json);
/// Runs a command with `--format json`.
std::vector<Row> rows(const Vault& vault, std::vector<std::string> arguments);
inline std::vector<Row> query(const Vault& vault, const std::string& sql) {
  return rows(vault, {"sql", sql});
}

}  // namespace perfvault::testing
