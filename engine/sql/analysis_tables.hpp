#pragma once

#include "engine/registry/analysis.hpp"
#include "engine/sql/virtual_table.hpp"

namespace perfvault {

/// A table-valued function for each view of each analysis, one for its notes, and the descriptions.
std::vector<VirtualTable> analysis_tables();

/// TEXT, INTEGER or REAL; empty if its key is among the `untyped`.
std::string sql_type_of(const Field& field, const std::vector<std::string>& untyped);

/// "top(trials, metric, limit)": what the view's function takes by position.
std::string sql_signature(const Analysis& analysis, const AnalysisView& view);

}  // namespace perfvault
