// A limit on rows for people, where programs get all, so that the parts add up to the whole.
#pragma once

#include "engine/registry/analysis.hpp"
#include "schema/base/text.hpp"

namespace perfvault {

inline Parameter limit_for_people() {
  return {"limit", ParameterType::count, "N", "at most N rows; 0 for all", "0", "20"};
}

inline Table limited(Table table, const AnalysisCall& call) {
  const std::size_t limit = call.count("limit").value_or(0);
  if (limit == 0 || table.rows.size() <= limit) return table;
  table.notes.push_back(mention("limit", "0") + " shows all " + counted(table.rows.size(), "row") + ".");
  table.rows.resize(limit);
  return table;
}

}  // namespace perfvault
