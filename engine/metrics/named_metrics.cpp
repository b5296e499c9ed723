#include "engine/metrics/named_metrics.hpp"

#include <array>

#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// By `HardwareCount`, best first: PAPI's preset, then the names of Linux perf.
constexpr std::array<std::array<std::string_view, 5>, 7> spellings{{
    {"PAPI_TOT_INS", "instructions", "PERF_COUNT_HW_INSTRUCTIONS"},
    {"PAPI_TOT_CYC", "cycles", "cpu-cycles", "PERF_COUNT_HW_CPU_CYCLES"},
    {"PAPI_L1_DCM", "PAPI_L1_TCM", "L1-dcache-load-misses"},
    {"PAPI_L2_TCM", "PAPI_L2_DCM"},
    {"PAPI_L3_TCM", "PAPI_L3_DCM", "cache-misses", "LLC-load-misses", "PERF_COUNT_HW_CACHE_MISSES"},
    {"PAPI_BR_MSP", "branch-misses", "PERF_COUNT_HW_BRANCH_MISSES"},
    {"PAPI_FP_OPS", "PAPI_DP_OPS", "PAPI_SP_OPS", "PAPI_FP_INS"},
}};

struct RatioDefinition {
  std::string_view name, title, unit;
  HardwareCount numerator;
  std::optional<HardwareCount> denominator;  // none: time
};

constexpr std::array<RatioDefinition, 6> ratio_definitions{{
    {"ipc", "Instructions per cycle", "", HardwareCount::instructions, HardwareCount::cycles},
    {"l1_misses_per_instruction", "Level 1 cache misses per instruction", "", HardwareCount::l1_misses,
     HardwareCount::instructions},
    {"l2_misses_per_instruction", "Level 2 cache misses per instruction", "", HardwareCount::l2_misses,
     HardwareCount::instructions},
    {"l3_misses_per_instruction", "Last-level cache misses per instruction", "", HardwareCount::l3_misses,
     HardwareCount::instructions},
    {"mispredictions_per_instruction", "Branch mispredictions per instruction", "",
     HardwareCount::mispredictions, HardwareCount::instructions},
    {"flops", "Floating-point operations per second of a thread", "FLOP/s", HardwareCount::operations,
     std::nullopt},
}};

const auto& spellings_of(HardwareCount what) { return spellings[static_cast<std::size_t>(what)]; }

}  // namespace

const StoredMetric* find_counter(TrialView& trial, HardwareCount what) {
  for (const std::string_view spelling : spellings_of(what)) {
    const std::string wanted = lower_case(spelling);
    for (const StoredMetric& metric : trial.metrics()) {
      // A clock that ticks in cycles is not the CPU's count of them.
      if (wanted.empty() || metric.clock != Clock::none || !metric.additive) continue;
      const std::string name = lower_case(metric.name);
      if (name == wanted || name == "perf::" + wanted) return &metric;
    }
  }
  return nullptr;
}

const StoredMetric* find_time(TrialView& trial) {
  for (const StoredMetric& metric : trial.metrics()) {
    if (!metric.name.empty() && metric.name == trial.info().time_metric) return &metric;
  }
  return nullptr;
}

std::vector<NamedMetric> named_metrics(TrialView& trial) {
  std::vector<NamedMetric> available;
  for (const RatioDefinition& definition : ratio_definitions) {
    const StoredMetric* numerator = find_counter(trial, definition.numerator);
    const StoredMetric* denominator =
        definition.denominator ? find_counter(trial, *definition.denominator) : find_time(trial);
    if (numerator == nullptr || denominator == nullptr) continue;
    available.push_back({std::string(definition.name), std::string(definition.title),
                         std::string(definition.unit), numerator, denominator});
  }
  return available;
}

std::string needed_for(std::string_view name) {
  for (const RatioDefinition& definition : ratio_definitions) {
    if (definition.name != name) continue;
    return std::string(spellings_of(definition.numerator)[0]) + " and " +
           std::string(definition.denominator ? spellings_of(*definition.denominator)[0] : "a time metric");
  }
  return {};
}

}  // namespace perfvault
