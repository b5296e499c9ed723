#include "reports/figures/history_figure.hpp"
#include "reports/presentation.hpp"

namespace perfvault {
namespace {

TextBlocks changes_text(const AnalysisResult& result, const AnalysisCall& call) {
  if (call.has("by")) return {{.table = result.table}};
  const auto& found = result.data_as<Changes>();
  TextBlocks blocks;
  if (found.changes.empty()) blocks.push_back({{"No changes found."}});
  add_table(blocks, "", result.table);
  if (!found.history.region) add_table(blocks, "Regions that account for them", causes_table(found));
  add_table(blocks, "Tags and metadata that changed with them", changed_metadata_table(found));
  return blocks;
}

}  // namespace

Presentations present_changes() {
  return {{"changes", figure_from<history_figure>, changes_text},
          {"changes_by_event", figure_from<history_figure>},
          {"changes_by_metadata", figure_from<history_figure>},
          {"changes_by_run", figure_from<history_figure>}};
}

}  // namespace perfvault
