#include "engine/registry/analysis.hpp"
#include "engine/upkeep/inventory.hpp"

namespace perfvault {
namespace {

std::vector<Field> list_fields() {
  StoreReader no_store(nullptr);
  return list_table(no_store, {}).fields;
}

AnalysisResult run_list(AnalysisScope& scope, const AnalysisCall&) {
  return {list_table(scope.reader(), scope.trials())};
}

}  // namespace

Analysis describe_list() {
  return {.name = "list",
          .topic = Topic::look,
          .summary = "The stored trials, oldest first",
          .parameters = optional_trials_parameters(),
          .views = {{.name = "list",
                     .summary = "A row for each trial",
                     .fields = list_fields,
                     .run = run_list,
                     .positional = {}}},
          .examples = {{}, {{"trials", "solver/night*"}, {"since", "2025-03-01"}, {"tag", "compiler=gcc"}}}};
}

}  // namespace perfvault
