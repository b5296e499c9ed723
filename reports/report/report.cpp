#include "reports/report/report.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "reports/figures/wording.hpp"
#include "reports/report/sections.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// With more than this left under the summary, the contents follow it on the first page.
constexpr double most_blank_height = 420;

/// A short report needs no contents.
constexpr std::size_t least_sections_with_contents = 4;

std::vector<Section> laid_out_sections() {
  std::vector<Section> sections;
  for (std::size_t at = 0; at <= static_cast<std::size_t>(Section::definitions); ++at)
    sections.push_back(static_cast<Section>(at));
  return sections;
}

std::vector<std::string> notes_on_missing_sections(const Pages& pages) {
  std::vector<std::string> missing;
  for (const Section section : laid_out_sections()) {
    const auto& first = pages.on_first_page;
    const bool is_shown = pages.has_filled(section) || section == Section::definitions ||
                          section == Section::findings || (section == Section::activity && first.processors);
    if (pages.results.sections.names(word(section)) && !is_shown) missing.emplace_back(word(section));
  }
  if (missing.empty()) return {};
  return {fmt::format("These trials give nothing for the section{} {}.", missing.size() > 1 ? "s" : "",
                      join(missing, ", "))};
}

}  // namespace

void Pages::section(Section which, const std::function<void()>& add) {
  if (!results.sections.has(which)) return;
  const std::size_t before = document.size();
  add();
  if (document.size() > before) filled_.insert(which);
}

std::string report_name(const TrialInfo& trial) {
  // A name this long was made up by a tool, and its group and size say more.
  constexpr std::size_t longest_chosen_name = 24;
  if (!trial.group.empty() && trial.name.size() > longest_chosen_name && trial.processors)
    return trial.series_name() + " on " + counted(static_cast<std::size_t>(*trial.processors), "processor");
  return trial.full_name() + (trial.group.empty() ? "" : " (" + trial.group + ")");
}

Table known_rows(Table table) {
  std::vector<std::size_t> measured = fields_for(table, Audience::people);
  std::erase_if(measured, [&](std::size_t field) {
    const Style style = table.fields[field].style;
    return style != Style::number && style != Style::quantity && style != Style::percent &&
           style != Style::change;
  });
  std::erase_if(table.rows, [&](const std::vector<Value>& row) {
    return !measured.empty() &&
           std::ranges::all_of(measured, [&](std::size_t field) { return is_null(row[field]); });
  });
  return table;
}

void add_notes_on_runs(Document& document, const std::vector<std::string>& notes) {
  for (const std::string& note : notes) {
    if (!is_warning(note)) document.note_once(note);
  }
}

void add_table_of_runs(Document& document, const Table& table, std::string_view caption) {
  document.table(without_notes(table), caption);
  add_notes_on_runs(document, table.notes);
}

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

Report report_document(const ReportResults& results, Paper paper) {
  const std::string focus = results.options.focus.phrase();
  Report report{Document(fmt::format("Performance report: {}{}{}", common_name(results.trials),
                                     focus.empty() ? "" : ", ", focus),
                         paper)};
  Document& document = report.document;
  Pages pages(results, document);
  if (results.sections.has(Section::summary)) document.bookmark("Summary");
  add_title(pages);
  pages.section(Section::summary, [&] { add_summary(pages); });
  for (const std::string& warning : results.warnings) {
    if (!results.sections.has(Section::summary)) document.warning(warning);
  }
  const auto is_chosen = [&](Section section) { return results.sections.has(section); };
  if (static_cast<std::size_t>(std::ranges::count_if(laid_out_sections(), is_chosen)) >=
      least_sections_with_contents) {
    if (is_chosen(Section::summary) && document.room_on_first_page() < most_blank_height) document.new_page();
    document.contents();
  }
  document.section("Further warnings");
  for (const std::string& warning : results.warnings) document.warning(warning);
  pages.section(Section::comparison, [&] { add_comparison(pages); });
  // With every finding on the first page, only the diagnosis's notes are left, and they can wait.
  const bool has_only_notes =
      is_chosen(Section::summary) && pages.on_first_page.findings == results.diagnosis.findings.size();
  if (!has_only_notes) pages.section(Section::findings, [&] { add_findings(pages); });
  for (const DescribedSection& described : results.described) {
    if (!described.trial) add_described(pages, described);
  }
  pages.section(Section::history, [&] { add_history(pages); });
  for (const StudyResults& study : results.studies)
    pages.section(Section::scaling, [&] { add_study(pages, study); });
  pages.section(Section::breakdown, [&] { add_breakdown(pages); });
  pages.section(Section::imbalance, [&] { add_imbalance(pages); });
  for (const FeaturedTrial& featured : results.featured) add_featured_trial(pages, featured);
  pages.section(Section::trials, [&] { add_trials(pages); });
  if (has_only_notes) pages.section(Section::findings, [&] { add_findings(pages); });

  report.notes = notes_on_missing_sections(pages);
  document.section("Left out of this report");
  for (const auto* reasons : {&std::as_const(report.notes), &results.left_out}) {
    for (const std::string& reason : *reasons) document.paragraph(reason);
  }
  pages.section(Section::definitions, [&] { add_definitions(pages); });
  return report;
}

}  // namespace perfvault
