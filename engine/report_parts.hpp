// What the files that gather a report's results share.
#pragma once

#include <fmt/core.h>

#include "engine/metrics/named_metrics.hpp"
#include "engine/report.hpp"
#include "schema/base/error.hpp"

namespace perfvault {

inline constexpr std::size_t top_regions = 12, shared_regions = 10;
/// Smaller regions would only pad the charts.
inline constexpr double least_region_share = 0.001;

class ReportPart {
 public:
  ReportPart(StoreReader& reader, ReportResults& results)
      : reader_(reader), options_(results.options), results_(results) {}

 protected:
  bool shows(Section section) const { return results_.sections.has(section); }
  /// The first page draws on these.
  bool needs(Section section) const { return shows(section) || shows(Section::summary); }

  /// Nothing if it is not available. The reason is kept if the part has a `name`.
  template <class Work>
  auto attempt(std::string_view name, const Work& work) -> std::optional<decltype(work())> {
    try {
      return work();
    } catch (const NotAvailable& reason) {
      if (!name.empty()) add_notes(results_.left_out, {fmt::format("{}: {}.", name, reason.what())});
      return std::nullopt;
    }
  }

  /// Balance is judged as the diagnosis judges it: by the metric asked for, by time, or else by cycles.
  std::optional<AnalysisOptions> balance_options(const TrialInfo& info) {
    AnalysisOptions options = options_;
    if (!options.metric.empty() || !info.time_metric.empty()) return options;
    TrialView trial(reader_, info);
    const StoredMetric* cycles = find_counter(trial, HardwareCount::cycles);
    if (cycles == nullptr) return std::nullopt;
    options.metric = cycles->name;
    return options;
  }

  StoreReader& reader_;
  DiagnosisOptions& options_;
  ReportResults& results_;
};

/// The details of one trial.
FeaturedTrial gather_featured(const ReportPart& part, const TrialInfo& trial);
/// Adds the sections that the analyses describe themselves.
void gather_described(const ReportPart& part, const ParameterValues& values);

}  // namespace perfvault
