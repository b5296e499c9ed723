// Small simulated inputs, and the questions that these tests ask of them.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "tests/support/rows.hpp"

namespace perfvault::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

struct TauTimer {
  std::string name;
  double exclusive_s = 0;
  double inclusive_s = exclusive_s;
};
using TauItems = std::map<std::string, std::string>;

inline std::string tau_file(const std::vector<TauTimer>& timers, const TauItems& metadata = {},
                            std::string_view metric = "TIME") {
  std::string text =
      fmt::format("{} templated_functions_MULTI_{}\n# Name Calls Subrs Excl Incl ProfileCalls # <metadata>",
                  timers.size(), metric);
  for (const auto& [key, value] : metadata)
    text += fmt::format("<attribute><name>{}</name><value>{}</value></attribute>", key, value);
  text += "</metadata>\n";
  for (const TauTimer& timer : timers) {
    text += fmt::format("\"{}\" 1 0 {} {} 0 GROUP=\"TAU_USER\"\n", timer.name, 1e6 * timer.exclusive_s,
                        1e6 * timer.inclusive_s);
  }
  return text + "0 aggregates\n";
}

/// These ask about the trial that was imported last.
class Imports : public Vault {
 public:
  void import(const std::string& name) const {
    output({"import", name.starts_with('/') ? name : path(name)});
  }

  std::vector<Row> select(const std::string& columns, const std::string& table,
                          const std::string& rest = "") const {
    return query(*this, fmt::format("select {} from {} where {} = (select max(id) from trial) {}", columns,
                                    table, table == "trial" ? "id" : "trial_id", rest));
  }
  double number(const std::string& column, const std::string& table, const std::string& rest = "") const {
    return select(column + " as x", table, rest).at(0).number("x");
  }
  std::string text(const std::string& column, const std::string& table, const std::string& rest = "") const {
    return select(column + " as x", table, rest).at(0).text("x");
  }
  std::string warnings() const {
    return text("coalesce(group_concat(message, char(10)), '')", "import_note", "and severity = 'warning'");
  }
  /// "name seconds" of each region, by name.
  std::vector<std::string> regions() const {
    std::vector<std::string> lines;
    for (const Row& row : select("event, exclusive_sum", "profile", "order by event"))
      lines.push_back(fmt::format("{} {:g}", row.text("event"), row.number("exclusive_sum")));
    return lines;
  }
};

}  // namespace perfvault::testing
