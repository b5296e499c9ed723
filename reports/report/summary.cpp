// The first page, which stands alone: the verdict, the main figures, the top findings and one chart.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/gpu/gpu.hpp"
#include "engine/registry/spelling.hpp"
#include "engine/regression/compare_verdict.hpp"
#include "reports/figures/activity_figure.hpp"
#include "reports/figures/scaling_figures.hpp"
#include "reports/figures/wording.hpp"
#include "reports/report/sections.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr double width = page_text_width;
constexpr double caption_room = 42;
constexpr double most_chart_room = 360;
constexpr std::size_t most_warnings = 4;
constexpr std::size_t most_groups_in_figures = 6;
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

/// What the user changed from the usual, which a reader of the PDF alone could not know.
std::vector<std::string> settings_of(const ReportResults& results) {
  std::vector<std::string> settings;
  const AnalysisOptions& options = results.options;
  if (!results.group_by.empty()) settings.push_back("grouped by " + join(results.group_by, " and "));
  if (!options.metric.empty()) settings.push_back("metric " + options.metric);
  const auto add_rule = [&](const char* what, const std::optional<std::string>& pattern) {
    if (pattern) settings.push_back(fmt::format("{} '{}'", what, *pattern));
  };
  add_rule("communication is", options.rules.communication);
  add_rule("idle is", options.rules.idle);
  add_rule("processors are", options.rules.processors);
  return settings;
}

std::string processors_in_words(std::int64_t count) {
  return counted(static_cast<std::size_t>(count), "processor");
}

/// The devices of a report's only run, if a trace has them and no finding on the host comes first.
const DescribedSection* leading_gpus(const ReportResults& results) {
  const auto& findings = results.diagnosis.findings;
  if (results.trials.size() != 1 || (!findings.empty() && findings[0].command.analysis != "gpu"))
    return nullptr;
  const auto found = std::ranges::find_if(results.described, [](const DescribedSection& one) {
    return one.view->name == "gpu" && one.result.data_as<GpuUse>().from_trace;
  });
  return found == results.described.end() ? nullptr : &*found;
}

/// Each name is a figure, and its text says of what.
class MainFigures {
 public:
  explicit MainFigures(const ReportResults& results) : results_(results) {
    if (results.comparison) {
      add_sides(results.comparison->groups);
    } else if (results.studies.size() == 1 &&
               results.studies[0].scaling.series.size() == results.featured.size()) {
      add_studies(results.studies[0].scaling.series);
    } else if (const DescribedSection* gpus = leading_gpus(results)) {
      add_gpus(gpus->result.data_as<GpuUse>());
    } else if (results.featured.size() == 1) {
      add_run(results.featured.front().trial);
    }
  }

  const std::vector<Term>& terms() const { return terms_; }

 private:
  void add(std::string figure, std::string what) {
    if (figure != no_value) terms_.push_back({std::move(figure), std::move(what)});
  }

  void add_sides(const std::vector<Comparison>& groups) {
    if (groups.size() > most_groups_in_figures) return;
    for (const Comparison& group : groups) {
      if (groups.size() == 1) {
        add(format_quantity(group.judged.a, group.unit), group.judged_quantity + " of A");
        add(format_quantity(group.judged.b, group.unit), group.judged_quantity + " of B");
      }
      add(format_change(group.judged.change()),
          "B against A" + (group.group.empty() ? "" : ", " + group.group));
    }
  }

  void add_studies(const std::vector<ScalingSeries>& studies) {
    if (results_.studies[0].scaling.pools_unlike_runs) return;
    if (studies.size() == 1) return add_study(studies.front());
    if (studies.size() > most_groups_in_figures) return;
    for (const ScalingSeries& study : studies) {
      const ScalingPoint& last = study.points.back();
      const bool by_group =
          !last.trial.group.empty() && !results_.studies[0].scaling.has_several_experiments();
      add(format_percent(last.efficiency),
          fmt::format("Efficiency on {}, {}", processors_in_words(last.processors),
                      by_group ? last.trial.group : study.name()));
    }
  }

  void add_study(const ScalingSeries& study) {
    const ScalingPoint& last = study.points.back();
    add(format_quantity(last.runtime, study.unit),
        (study.unit == "s" ? "Run time" : study.metric) + " on " + processors_in_words(last.processors));
    if (std::isfinite(last.speedup)) {
      add(format_number(last.speedup, 3) + "×",
          fmt::format("Speedup, of an ideal {}×", format_number(last.ideal_speedup, 3)));
    }
    add(format_percent(last.efficiency),
        "Efficiency against " + processors_in_words(study.points[study.baseline].processors));
    add(format_percent(unless_blindly_perfect(last.efficiencies.load_balance, last.has_blind_spot)),
        last.has_blind_spot ? "Load balance, at most" : "Load balance");
    if (std::isnan(last.efficiencies.load_balance) && !last.has_blind_spot)
      add(format_percent(last.efficiencies.parallel), "Parallel efficiency");
  }

  void add_gpus(const GpuUse& use) {
    const double span_s = use.mean(&GpuDevice::span_s);
    add(format_quantity(span_s, "s"),
        use.devices.size() == 1 ? "Time traced" : "Time traced, mean of the GPUs");
    const auto add_share = [&](double seconds, const char* what) {
      if (seconds >= 0.0005 * span_s) add(format_percent(seconds / span_s), what);
    };
    add_share(use.mean(&GpuDevice::compute_s), "GPU computing");
    add_share(use.mean(&GpuDevice::exposed_communication_s), "Exposed communication");
    add_share(use.mean(&GpuDevice::exposed_copy_s), "Exposed copies");
    add_share(span_s - use.mean(&GpuDevice::busy_s), "GPU idle");
  }

  void add_run(const TrialInfo& trial) {
    add(format_quantity(trial.runtime_s, "s"),
        results_.trials.size() > 1 ? "Run time of " + trial.name : "Run time");
    if (results_.changes) add(std::to_string(results_.changes->changes.size()), "Lasting changes");
    if (!results_.breakdown || results_.breakdown->rows.back().trial.id != trial.id) return;
    const Breakdown& breakdown = *results_.breakdown;
    const Breakdown::Row& row = breakdown.rows.back();
    const std::string of = breakdown.unit == "s" ? "" : ", by " + breakdown.metric;
    constexpr std::array<const char*, activity_count> parts{"Time working", "Time communicating", "Time idle",
                                                            "Time in overhead"};
    for (std::size_t part = 0; part < activity_count; ++part) {
      const double share = row.activities[part];
      // One processor has no other to wait for, so that its working throughout says nothing.
      const bool says_nothing = part == 0 && share >= (trial.processors == 1 ? 0.99 : 0.9995);
      if (!(share >= 0.0005) || says_nothing) continue;
      add(format_percent(share), parts[part] + of + (part == 0 && row.has_blind_spot ? ", at most" : ""));
    }
    if (row.unmeasured >= 0.005) add(format_percent(row.unmeasured), "Time not measured");
  }

  const ReportResults& results_;
  std::vector<Term> terms_;
};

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
  document.describe({.kind = Passage::Kind::main_figures, .terms = figures});
}

CaptionedFigure profile_chart(Pages& pages, const FeaturedTrial& featured, Top few, bool is_alone) {
  pages.on_first_page.all_regions = is_alone && few.rows.size() <= summary_regions;
  few.rows.resize(std::min(few.rows.size(), summary_regions));
  CaptionedFigure chart = top_chart(few, featured.top_order);
  chart.name = "summary";
  if (!is_alone || featured.processors.empty()) return chart;
  pages.on_first_page.processors = true;
  chart.figure.subtitle.clear();
  return {grid_figure("Where the time goes", featured.trial.full_name(),
                      {activity_figure(featured.processors, few.metric, few.unit), chart.figure}, 1),
          "summary",
          "Above, each column is a processor, divided by what it did. Below are the regions that cost most, "
          "each with its share of the total." +
              std::string(marks_caption(few))};
}

std::optional<CaptionedFigure> main_chart(Pages& pages) {
  const ReportResults& results = pages.results;
  auto& shown = pages.on_first_page;
  if (results.comparison) {
    shown.comparison = true;
    return comparison_chart(*results.comparison);
  }
  if (auto chart = shown.described != nullptr ? described_chart(*shown.described) : std::nullopt)
    return chart;
  if (const DescribedSection* gpus = leading_gpus(results)) return described_chart(*gpus);
  if (!results.studies.empty()) {
    return CaptionedFigure{
        scaling_summary_figure(results.studies.front().scaling), "summary",
        "The dashed line is perfect scaling. At 50% efficiency, a run uses twice the processor time that the "
        "baseline does for the same work."};
  }
  if (results.changes) {
    shown.history = true;
    return history_chart(*results.changes);
  }
  if (results.breakdown && results.breakdown->rows.size() > 1) {
    const auto activities = activities_chart(*results.breakdown);
    (activities ? shown.activities : shown.regions_by_trial) = true;
    return activities ? activities : regions_by_trial_chart(results, *results.breakdown);
  }
  if (results.featured.empty()) return std::nullopt;
  const FeaturedTrial& featured = results.featured.front();
  const bool is_alone = results.featured.size() == 1;
  if (featured.timeline && featured.task_timeline && is_alone) {
    shown.timeline = true;
    return timeline_chart(featured, *featured.timeline);
  }
  if (!featured.top) return std::nullopt;
  return profile_chart(pages, featured, *featured.top, is_alone);
}

/// Where the diagnosis could judge nothing, its last note says why.
void add_warnings(Pages& pages) {
  const Diagnosis& diagnosis = pages.results.diagnosis;
  std::vector<std::string> warnings = pages.results.warnings;
  if (!pages.results.comparison && diagnosis.findings.empty() && diagnosis.examined.empty() &&
      !diagnosis.notes.empty())
    add_notes(warnings, {diagnosis.notes.back()});
  // Without findings, the verdict says this itself.
  const auto is_parallel = [](const TrialInfo& trial) { return trial.processors > 1; };
  if (!diagnosis.findings.empty() && !diagnosis.blind_spot.empty() &&
      std::ranges::any_of(diagnosis.examined, is_parallel))
    warnings.insert(warnings.begin(),
                    "There may be more waste than these pages show: " + diagnosis.blind_spot + ".");
  for (std::size_t at = 0; at < std::min(warnings.size(), most_warnings); ++at)
    pages.document.warning(warnings[at]);
  if (warnings.size() > most_warnings)
    pages.document.note(
        fmt::format("The pages that follow have {}.", counted(warnings.size() - most_warnings, "more note")));
}

void add_verdict(Document& document, const std::string& text) {
  document.add_drawing(14, [verdict = spelled(text, Spelling::command_line)](Canvas& canvas) {
    const TextStyle style{.size = 11.5};
    const std::vector<std::string> lines = wrap_text(verdict, width - 26, style, 9);
    const double height = style.line_height() * static_cast<double>(lines.size()) + 20;
    canvas.fill({0, 0, width, height}, colours::wash);
    canvas.fill({0, 0, 3, height}, colours::accent);
    canvas.lines({14, 10}, lines, style);
    return height;
  });
  document.describe({Passage::Kind::verdict, spelled(text, Spelling::command_line)});
}

}  // namespace

bool has_recorded_dates(const std::vector<TrialInfo>& trials) {
  return std::none_of(trials.begin(), trials.end(),
                      [](const TrialInfo& trial) { return trial.date_source == "file"; });
}

void add_title(Pages& pages) {
  std::vector<std::string> scope = settings_of(pages.results);
  scope.insert(scope.begin(), scope_of(pages.results.trials));
  const Passage title{
      .kind = Passage::Kind::title, .text = common_name(pages.results.trials), .detail = join(scope, "; ")};
  pages.document.describe(title);
  pages.document.add_drawing(0, [name = title.text, line = title.detail](Canvas& canvas) {
    TextStyle large{.size = 21, .bold = true};
    if (fit_text(name, width, large) != name) large.size = 16;
    canvas.text({0, 0}, "Performance report", {.size = 11, .colour = colours::accent, .bold = true});
    const double y = 15 + canvas.lines({0, 15}, wrap_text(name, width, large, 2), large);
    return y + canvas.paragraph({0, y}, width, line, {.size = 9.5, .colour = colours::muted});
  });
  const FocusRequest& focus = pages.results.options.focus;
  if (focus.empty()) return;
  const std::string line = "Times and shares count only what lies " + focus.phrase() + ".";
  pages.document.describe({Passage::Kind::heading, line});
  pages.document.add_drawing(6, [line](Canvas& canvas) {
    return canvas.paragraph({0, 0}, width, line, {.size = 10.5, .bold = true});
  });
}

void add_summary(Pages& pages) {
  const ReportResults& results = pages.results;
  Document& document = pages.document;
  // An analysis of the whole selection, such as a sweep, is what the user came for.
  const auto leading =
      std::ranges::find_if(results.described, [](const DescribedSection& one) { return !one.trial; });
  if (!results.comparison && leading != results.described.end()) pages.on_first_page.described = &*leading;
  const DescribedSection* described = pages.on_first_page.described;
  add_verdict(document, results.comparison ? comparison_verdict(*results.comparison)
                        : described != nullptr && !described->result.conclusion.empty()
                            ? described->result.conclusion
                            : results.diagnosis.verdict);
  add_warnings(pages);
  add_main_figures(document, MainFigures(results).terms());
  const std::optional<CaptionedFigure> chart = main_chart(pages);
  // The chart gives way: a little for one more finding, and further if it is tall.
  const double chart_room =
      chart ? std::min(0.9 * figure_height(chart->figure, width), most_chart_room) + caption_room : 0;
  add_top_findings(pages, document.room_on_first_page() - chart_room);
  if (chart) chart->add_to(document, 0.5);
}

}  // namespace perfvault
