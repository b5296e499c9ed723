#include "reports/figures/diagnosis_figure.hpp"

#include <cmath>

#include "engine/diagnosis/phrases.hpp"
#include "reports/chart/bars.hpp"
#include "reports/figures/wording.hpp"

namespace perfvault {

Figure diagnosis_figure(const Diagnosis& diagnosis) {
  const std::string title = "What is at stake (lower is better)";
  const std::vector<Finding>& findings = diagnosis.findings;
  if (findings.empty()) {
    return {.title = title, .subtitle = diagnosis.verdict, .draw = [](Canvas& canvas, double width) {
              return draw_placeholder(canvas, width, "No findings");
            }};
  }
  const auto any = [&](auto test) { return std::any_of(findings.begin(), findings.end(), test); };
  const bool in_seconds = !any([](const Finding& finding) { return std::isnan(finding.seconds); });
  const bool several = any(
      [&](const Finding& finding) { return finding.trial.series_name() != findings[0].trial.series_name(); });

  Bars bars{.title = title,
            .axis = in_seconds ? Axis{.label = "Run time", .unit = "s"}
                               : Axis{.label = "Share of the run", .unit = "%"}};
  BarSeries stakes;
  std::vector<TrialInfo> trials;
  for (const Finding& finding : findings) {
    std::string label = finding.scope == Scope::run ? finding.headline : finding.id;
    if (finding.scope != Scope::run) std::replace(label.begin(), label.end(), '-', ' ');
    bars.labels.push_back(several ? finding.trial.series_name() + ": " + label : capitalised(label));
    stakes.values.push_back(in_seconds ? finding.seconds : finding.share);
    stakes.row_colours.push_back(finding.scope == Scope::run ? colours::worse : colours::other);
    trials.push_back(finding.trial);
  }
  bars.subtitle = common_name(trials);
  bars.series = {std::move(stakes)};
  if (any([](const Finding& finding) { return finding.scope != Scope::run; })) {
    bars.legend = {{"Against other runs", colours::other}, {"A cause within one run", colours::worse}};
  }
  return bars_figure(std::move(bars));
}

}  // namespace perfvault
