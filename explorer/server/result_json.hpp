// A result as the JSON that the server gives, and that an HTML report holds.
#pragma once

#include <nlohmann/json.hpp>

#include "engine/registry/analysis.hpp"

namespace perfvault {

/// What the arguments `_people` and `_keys` ask for. No parameter of an analysis begins with an underscore.
struct JsonOptions {
  bool for_people = false;
  std::vector<std::string> keys;  // none is all
};
/// Removes those arguments. Throws UsageError.
JsonOptions take_json_options(std::vector<NamedValue>& arguments);

/// An object of `rows`, as --format json prints them, `fields`, `notes`, and the members of `more`.
std::string table_json(Table table, nlohmann::json more, const JsonOptions& options = {});

std::string result_json(const AnalysisRequest& request, const AnalysisCall& call, AnalysisResult result,
                        const JsonOptions& options = {});

/// Runs the request, which may have those arguments. `store` is for the commands that the result offers.
std::string analysis_json(StoreReader& reader, AnalysisRequest request, const std::string& store = {});

/// {"trials": ["@3"], "sorted": ["1"]}
nlohmann::json arguments_json(const std::vector<NamedValue>& arguments);

}  // namespace perfvault
