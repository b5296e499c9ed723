#include "reports/report/report.hpp"

#include <fmt/core.h>

#include "reports/figures/wording.hpp"
#include "reports/report/sections.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// With more than this left under the summary, the contents follow it on the first page.
constexpr double most_blank_height = 420;

}  // namespace

Table without(Table table, const std::vector<std::string_view>& keys) {
  for (Field& field : table.fields) {
    if (std::find(keys.begin(), keys.end(), field.key) != keys.end()) field.audience = Audience::programs;
  }
  return table;
}

Table without_notes(Table table) {
  table.notes.clear();
  return table;
}

Table first_rows(Table table, std::size_t most) {
  if (table.rows.size() <= most) return table;
  table.notes.insert(table.notes.begin(),
                     fmt::format("These are the first {} of {}.", most, counted(table.rows.size(), "row")));
  table.rows.resize(most);
  return table;
}

Document report_document(const ReportResults& results, Paper paper) {
  Document document("Performance report: " + common_name(results.trials), paper);
  document.bookmark("Summary");
  add_summary(document, results);
  if (document.room_on_first_page() < most_blank_height) document.new_page();
  document.contents();
  add_comparison(document, results);
  add_findings(document, results);
  add_history(document, results);
  for (const StudyResults& study : results.studies) add_study(document, study);
  add_breakdown(document, results);
  add_imbalance(document, results);
  for (const FeaturedTrial& featured : results.featured)
    add_featured_trial(document, featured, opens_with_one_trial(results));
  add_trials(document, results);
  add_definitions(document, results);
  return document;
}

}  // namespace perfvault
