// The parts of the report. Each adds nothing where its results are absent.
#pragma once

#include "reports/report/report.hpp"

namespace perfvault {

/// The report as it grows.
class Pages {
 public:
  Pages(const ReportResults& gathered, Document& written) : results(gathered), document(written) {}

  /// Calls `add` if the section is chosen.
  void section(Section which, const std::function<void()>& add);
  bool has_filled(Section which) const { return filled_.contains(which); }

  const ReportResults& results;
  Document& document;

  /// What the first page shows, and no later page repeats.
  struct {
    std::size_t findings = 0;
    bool comparison = false, history = false, activities = false, regions_by_trial = false;
    bool processors = false, timeline = false, all_regions = false;
    const DescribedSection* described = nullptr;
  } on_first_page;

 private:
  std::set<Section> filled_;
};

void add_title(Pages& pages);
void add_summary(Pages& pages);
/// As many as fit in `room`, on the first page; and the rest.
void add_top_findings(Pages& pages, double room);
void add_findings(Pages& pages);
void add_comparison(Pages& pages);
void add_history(Pages& pages);
void add_study(Pages& pages, const StudyResults& study);
void add_described(Pages& pages, const DescribedSection& described);
void add_breakdown(Pages& pages);
void add_imbalance(Pages& pages);
void add_featured_trial(Pages& pages, const FeaturedTrial& featured);
void add_trials(Pages& pages);
void add_definitions(Pages& pages);

/// A figure that the first page may take from a section.
struct CaptionedFigure {
  Figure figure;
  std::string name;  // of its file
  std::string caption;

  void add_to(Document& document, double least_scale = Piece{}.least_scale) const {
    document.figure(figure, name, caption, least_scale);
  }
};

CaptionedFigure comparison_chart(const Comparisons& compared);
CaptionedFigure history_chart(const Changes& found);
/// Nothing unless some run is known to do more than work.
std::optional<CaptionedFigure> activities_chart(const Breakdown& breakdown);
CaptionedFigure regions_by_trial_chart(const ReportResults& results, const Breakdown& breakdown);
/// Nothing if the view has no figure.
std::optional<CaptionedFigure> described_chart(const DescribedSection& described);
CaptionedFigure top_chart(const Top& profile, TopOrder order);
/// A sentence on the mark beside some regions, if any has it.
std::string_view marks_caption(const Top& profile);
CaptionedFigure timeline_chart(const FeaturedTrial& featured, const Timeline& timeline);

bool has_recorded_dates(const std::vector<TrialInfo>& trials);
/// With its group, if it has one.
std::string report_name(const TrialInfo& trial);

/// Without the columns that have these keys.
Table without(Table table, const std::vector<std::string_view>& keys);
Table without_notes(Table table);
/// Without the rows in which no measured value is known.
Table known_rows(Table table);
/// With a note that counts the rest.
Table first_rows(Table table, std::size_t most);
inline constexpr std::size_t most_table_rows = 24;

/// Whether it is one of `trial_warnings`, which open the report.
inline bool is_warning(std::string_view note) { return note.starts_with("Warning for "); }
/// For notes that are about runs, and so recur in other results; and for a table that has such notes.
void add_notes_on_runs(Document& document, const std::vector<std::string>& notes);
void add_table_of_runs(Document& document, const Table& table, std::string_view caption);

}  // namespace perfvault
