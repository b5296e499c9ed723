// The first page, which stands alone: the verdict, the main figures, the top findings and one chart.
#include <fmt/core.h>

#include "reports/figures/activity_figure.hpp"
#include "reports/figures/compare_figure.hpp"
#include "reports/figures/history_figure.hpp"
#include "reports/figures/profile_figures.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/timeline_figure.hpp"
#include "reports/figures/wording.hpp"
#include "reports/report/sections.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double width = page_text_width;
constexpr double finding_gap = 6;
constexpr double heading_room = 31;
constexpr double caption_room = 42;
constexpr double most_chart_room = 360;
constexpr std::size_t most_top_findings = 6;
constexpr std::size_t summary_regions = 6;

std::string scope_of(const std::vector<TrialInfo>& trials) {
  Extent sizes;
  for (const TrialInfo& trial : trials) {
    if (trial.processors > 0) sizes.add(static_cast<double>(trial.processors.value_or(0)));
  }
  std::string scope = counted(trials.size(), "run");
  if (!sizes.empty()) {
    scope += " on " + (sizes.low < sizes.high ? format_number(sizes.low) + " to " : "") +
             counted(static_cast<std::size_t>(sizes.high), "processor");
  }
  if (!has_recorded_dates(trials)) return scope;
  const std::string first = trials.front().started_at.substr(0, 10);
  const std::string last = trials.back().started_at.substr(0, 10);
  return scope + ", " + first + (first == last ? "" : " to " + last);
}

void add_title(Document& document, const ReportResults& results) {
  document.add_drawing(
      0, [name = common_name(results.trials), scope = scope_of(results.trials)](Canvas& canvas) {
        TextStyle large{.size = 21, .bold = true};
        if (fit_text(name, width, large) != name) large.size = 16;
        canvas.text({0, 0}, "Performance report", {.size = 11, .colour = colours::accent, .bold = true});
        const double y = 15 + canvas.lines({0, 15}, wrap_text(name, width, large, 2), large);
        return y + canvas.paragraph({0, y}, width, scope, {.size = 9.5, .colour = colours::muted});
      });
}

/// Each name is a figure, and its text says of what.
std::vector<Term> main_figures(const ReportResults& results) {
  std::vector<Term> figures;
  const auto add = [&](std::string figure, std::string what) {
    if (figure != no_value) figures.push_back({std::move(figure), std::move(what)});
  };
  if (results.comparison) {
    const Comparison& comparison = *results.comparison;
    add(format_quantity(comparison.judged.a, comparison.unit), comparison.judged_quantity + " of A");
    add(format_quantity(comparison.judged.b, comparison.unit), comparison.judged_quantity + " of B");
    add(format_change(comparison.judged.change()), "B against A");
  } else if (results.studies.size() == 1 && results.featured.size() == 1) {
    const ScalingSeries& study = results.studies.front().scaling.series.front();
    const ScalingPoint& last = study.points.back();
    const std::string size = counted(static_cast<std::size_t>(last.processors), "processor");
    add(format_quantity(last.runtime, study.unit),
        (study.unit == "s" ? "Run time" : study.metric) + " on " + size);
    if (std::isfinite(last.speedup)) {
      add(format_number(last.speedup, 3) + "×",
          fmt::format("Speedup, of an ideal {}×", format_number(last.ideal_speedup, 3)));
    }
    add(format_percent(last.efficiency),
        "Efficiency against " +
            counted(static_cast<std::size_t>(study.points[study.baseline].processors), "processor"));
    add(format_percent(last.efficiencies.load_balance), "Load balance");
  } else if (results.featured.size() == 1) {
    add(format_quantity(results.featured.front().trial.runtime_s, "s"),
        results.trials.size() > 1 ? "Run time of the newest run" : "Run time");
    if (results.changes) add(std::to_string(results.changes->changes.size()), "Lasting changes");
    for (std::size_t part = 0; results.breakdown && part < activity_count && figures.size() < 4; ++part) {
      const double share = results.breakdown->rows.back().activities[part];
      if (share >= 0.0005 && share < 0.9995)
        add(format_percent(share),
            std::array{"Time working", "Time communicating", "Time idle", "Time in the task runtime"}[part]);
    }
  }
  return figures;
}

void add_main_figures(Document& document, const std::vector<Term>& figures) {
  if (figures.size() < 2) return;
  document.add_drawing(14, [figures](Canvas& canvas) {
    const double each = width / static_cast<double>(figures.size());
    const TextStyle large{.size = 17, .align = Align::centre, .bold = true};
    double height = 0;
    for (std::size_t index = 0; index < figures.size(); ++index) {
      const double left = each * static_cast<double>(index);
      if (index > 0) canvas.line({left, 2}, {left, 32}, {colours::grid, 0.8});
      canvas.text({left + each / 2, 0}, fit_text(figures[index].name, each - 8, large), large);
      height =
          std::max(height, canvas.paragraph({left + each / 2, 22}, each - 6, figures[index].text,
                                            {.size = 7.5, .colour = colours::muted, .align = Align::centre}));
    }
    return 22 + height;
  });
}

struct MainChart {
  Figure figure;
  std::string_view name;
  std::string caption;
};

std::optional<MainChart> main_chart(const ReportResults& results) {
  if (results.comparison) {
    return MainChart{compare_figure(*results.comparison), "comparison",
                     "Each bar is side B less side A: the total first, then the regions that differ most."};
  }
  if (!results.studies.empty()) {
    return MainChart{
        scaling_summary_figure(results.studies.front().scaling), "summary",
        "The dashed line is perfect scaling. At 50% efficiency, a run uses twice the processor time that the "
        "baseline does for the same work."};
  }
  if (results.changes)
    return MainChart{history_figure(*results.changes), "history", std::string(history_caption)};
  if (results.breakdown && results.breakdown->rows.size() > 1) {
    return MainChart{activity_breakdown_figure(*results.breakdown), "summary",
                     "Each bar is one run, divided by what its processors did."};
  }
  if (results.featured.empty()) return std::nullopt;
  const FeaturedTrial& featured = results.featured.front();
  if (featured.timeline && featured.task_timeline && opens_with_one_trial(results)) {
    return MainChart{timeline_figure(*featured.timeline), "timeline", timeline_caption(*featured.timeline)};
  }
  if (!featured.top) return std::nullopt;
  Top few = *featured.top;
  few.rows.resize(std::min(few.rows.size(), summary_regions));
  if (opens_with_one_trial(results) && !featured.processors.empty()) {
    Figure regions = top_figure(few);
    regions.subtitle.clear();
    return MainChart{
        grid_figure("Where the time goes", featured.trial.full_name(),
                    {activity_figure(featured.processors, few.metric, few.unit), regions}, 1),
        "summary",
        "Above, each column is a processor, and only its green part advances the computation. Below are the "
        "parts of the program that cost most, each with its share of the total."};
  }
  return MainChart{top_figure(few), "summary",
                   few.additive ? "The parts of the program that cost most, each with its share of the total."
                                : "The values in the parts of the program that cost most."};
}

std::string verdict_on(const Comparison& comparison) {
  const MeanDifference& judged = comparison.judged;
  std::string sides = fmt::format("A is {}, and B is {}.", comparison.a.label, comparison.b.label);
  const double change = judged.change();
  if (!std::isfinite(change)) return sides;
  if (std::abs(change) < 0.0005)
    return fmt::format("{} is the same in B as in A. {}", comparison.judged_quantity, sides);
  const std::string_view certainty = std::isnan(judged.low) ? "with one run on each side, that may be noise"
                                     : judged.low <= 0 && judged.high >= 0
                                         ? "that is within the noise of the runs"
                                         : "that is beyond the noise of the runs";
  return fmt::format("{} is {} {} in B than in A; {}. {}", comparison.judged_quantity,
                     format_percent(std::abs(change)),
                     (change > 0) == comparison.higher_is_better ? "better" : "worse", certainty, sides);
}

void add_verdict(Document& document, const std::string& verdict) {
  document.add_drawing(14, [verdict](Canvas& canvas) {
    const TextStyle style{.size = 11.5};
    const std::vector<std::string> lines = wrap_text(verdict, width - 26, style, 6);
    const double height = style.line_height() * static_cast<double>(lines.size()) + 20;
    canvas.fill({0, 0, width, height}, colours::wash);
    canvas.fill({0, 0, 3, height}, colours::accent);
    canvas.lines({14, 10}, lines, style);
    return height;
  });
}

/// What is at stake, and beside it the evidence.
double draw_finding(Canvas& canvas, const Finding& finding, bool with_command) {
  constexpr double left = 74;
  const bool timed = std::isfinite(finding.seconds);
  canvas.line({0, 0}, {width, 0}, {colours::grid, 0.6});
  canvas.text({0, 5}, timed ? format_quantity(finding.seconds, "s") : format_percent(finding.share),
              {.size = 11, .colour = colours::worse, .bold = true});
  canvas.text({0, 19.5}, timed ? format_percent(finding.share) + " of the run" : "of the run",
              {.size = 7, .colour = colours::muted});
  double y = 6 + canvas.paragraph({left, 6}, width - left, finding.message, {.size = 9});
  if (with_command) {
    y += 2 + canvas.paragraph({left, y + 2}, width - left, command_line(finding.command),
                              {.size = 7, .colour = colours::muted, .monospace = true});
  }
  return std::max(y, 29.0);
}

void add_finding(Document& document, const Finding& finding, bool with_command) {
  document.add_drawing(finding_gap, [finding, with_command](Canvas& canvas) {
    return draw_finding(canvas, finding, with_command);
  });
}

/// Where the report is of several experiments or sides, each says which run it is about.
std::vector<Finding> findings_of(const ReportResults& results) {
  std::vector<Finding> findings = results.diagnosis.findings;
  if (results.featured.size() <= 1 && !results.comparison) return findings;
  for (Finding& finding : findings) finding.message = finding.trial.full_name() + ": " + finding.message;
  return findings;
}

/// As many as fit in `room`.
void add_top_findings(Document& document, const ReportResults& results, double room) {
  const std::vector<Finding> findings = findings_of(results);
  std::size_t count = 0;
  for (Canvas measuring; count < std::min(findings.size(), most_top_findings); ++count) {
    room -= finding_gap + draw_finding(measuring, findings[count], false);
    if (room < heading_room) break;
  }
  if (count == 0) return;
  const bool overlap = std::any_of(findings.begin(), findings.end(), [&](const Finding& finding) {
    return count > 1 && finding.scope != Scope::run;
  });
  const std::string heading =
      (count < findings.size() ? fmt::format("The top {} of {} findings", count, findings.size())
                               : counted(count, "finding")) +
      (results.comparison ? " in B" : "") + ", by what is at stake" + (overlap ? " (they overlap)" : "");
  document.add_drawing(16, [heading](Canvas& canvas) {
    return canvas.paragraph({0, 0}, width, heading, {.size = 11, .colour = colours::accent, .bold = true});
  });
  for (std::size_t index = 0; index < count; ++index) add_finding(document, findings[index], false);
}

}  // namespace

bool opens_with_one_trial(const ReportResults& results) {
  return !results.comparison && !results.changes && results.studies.empty() && results.featured.size() == 1;
}

bool has_recorded_dates(const std::vector<TrialInfo>& trials) {
  return std::none_of(trials.begin(), trials.end(),
                      [](const TrialInfo& trial) { return trial.date_source == "file"; });
}

void add_summary(Document& document, const ReportResults& results) {
  add_title(document, results);
  add_verdict(document, results.comparison ? verdict_on(*results.comparison) : results.diagnosis.verdict);
  add_main_figures(document, main_figures(results));
  const std::optional<MainChart> chart = main_chart(results);
  // The chart gives way: a little for one more finding, and further if it is tall.
  const double chart_room =
      chart ? std::min(0.9 * figure_height(chart->figure, width), most_chart_room) + caption_room : 0;
  add_top_findings(document, results, document.room_on_first_page() - chart_room);
  if (chart) document.figure(chart->figure, chart->name, chart->caption, 0.5);
}

void add_findings(Document& document, const ReportResults& results) {
  const Diagnosis& diagnosis = results.diagnosis;
  if (diagnosis.findings.empty()) return;
  document.section("Findings");
  document.paragraph(
      "Each has the time that mending it would save at best, the evidence, and the command that shows more.");
  document.keep_with_next();
  for (const Finding& finding : findings_of(results)) add_finding(document, finding, true);
  for (const std::string& note : diagnosis.notes) document.note(note);
}

}  // namespace perfvault
