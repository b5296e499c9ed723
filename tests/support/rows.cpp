#include "tests/support/rows.hpp"

#include <nlohmann/json.hpp>

namespace perfvault::testing {

double Row::number(const std::string& key) const {
  const auto found = numbers.find(key);
  if (found == numbers.end() || !found->second) throw std::runtime_error("no number under " + key);
  return *found->second;
}

const std::string& Row::text(const std::string& key) const {
  const auto found = texts.find(key);
  if (found == texts.end()) throw std::runtime_error("no text under " + key);
  return found->second;
}

bool Row::is_null(const std::string& key) const {
  if (texts.contains(key)) return false;
  if (!numbers.contains(key)) throw std::runtime_error("no key " + key);
  return !numbers.at(key);
}

std::vector<Row> parse_rows(std::string_view json) {
  std::vector<Row> parsed;
  for (const auto& object : nlohmann::json::parse(json)) {
    Row& row = parsed.emplace_back();
    for (const auto& item : object.items()) {
      if (item.value().is_string()) {
        row.texts[item.key()] = item.value().get<std::string>();
      } else {
        row.numbers[item.key()] =
            item.value().is_null() ? std::nullopt : std::optional(item.value().get<double>());
      }
    }
  }
  return parsed;
}

std::vector<Row> rows(const Vault& vault, std::vector<std::string> arguments) {
  arguments.insert(arguments.begin() + 1, {"--format", "json"});
  return parse_rows(vault.output(std::move(arguments)));
}

}  // namespace perfvault::testing
