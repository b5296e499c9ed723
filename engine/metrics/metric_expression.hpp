#pragma once

#include <span>

#include "engine/trial_view.hpp"
#include "schema/store/query.hpp"

namespace perfvault {

/// Whether a measured metric is better when higher.
bool is_rate(const Metric& metric);

/// Arithmetic over one trial's metrics, named metrics and numeric tags, evaluated by SQLite.
class MetricExpression {
 public:
  /// Throws NotAvailable, with the nearest names, for a name that the trial lacks; UsageError for bad syntax.
  MetricExpression(TrialView& trial, std::string_view text);

  const std::vector<const StoredMetric*>& inputs() const { return inputs_; }
  bool uses_tag() const { return uses_tag_; }
  /// Whether it is a weighted sum of metrics that add up, and so adds up itself.
  bool additive() const { return additive_; }
  const std::string& unit() const { return unit_; }

  /// From a value for each input, in its unit. Unknown for an unknown input or a division by zero.
  double evaluate(std::span<const double> values);

  /// From how it moves with the costs in it: times, cycles, misses, faults and energy; if it has none, with
  /// all its inputs. Nothing if it rises with one and falls with another, or with the same.
  std::optional<bool> higher_is_better();

 private:
  std::string translate(TrialView& trial, std::string_view text);
  std::string parameter(const StoredMetric* metric);
  void find_additivity_and_unit();
  struct Trend {
    bool rises = false, falls = false;
  };
  void probe(std::size_t input, Trend& trend);

  std::vector<const StoredMetric*> inputs_;
  bool uses_tag_ = false;
  bool additive_ = false;
  std::string unit_;
  std::unique_ptr<Query> query_;
};

}  // namespace perfvault
