// The parts of the report. Each adds nothing where its results are absent.
#pragma once

#include "reports/report/report.hpp"

namespace perfvault {

inline constexpr std::string_view history_caption =
    "Each point is a run. A vertical line marks the first run after a lasting change; a run that stands out "
    "alone is an outlier, not a change.";

std::string timeline_caption(const Timeline& timeline);
/// Whether the first page's chart is of one trial, and not of a study, a history or a comparison.
bool opens_with_one_trial(const ReportResults& results);
bool has_recorded_dates(const std::vector<TrialInfo>& trials);

void add_summary(Document& document, const ReportResults& results);
void add_findings(Document& document, const ReportResults& results);
void add_comparison(Document& document, const ReportResults& results);
void add_history(Document& document, const ReportResults& results);
void add_study(Document& document, const StudyResults& study);
void add_breakdown(Document& document, const ReportResults& results);
void add_imbalance(Document& document, const ReportResults& results);
/// A trial that is `on_first_page` has its workers or its processors drawn there already.
void add_featured_trial(Document& document, const FeaturedTrial& featured, bool on_first_page);
void add_trials(Document& document, const ReportResults& results);
void add_definitions(Document& document, const ReportResults& results);

/// Without the columns that have these keys.
Table without(Table table, const std::vector<std::string_view>& keys);
Table without_notes(Table table);
/// With a note that counts the rest.
Table first_rows(Table table, std::size_t most);

}  // namespace perfvault
