// From the values that HPCToolkit stores, which overlap, to exclusive values that add up.
#pragma once

#include <functional>
#include <span>

#include "importers/hpctoolkit/context_tree.hpp"
#include "schema/trial.hpp"

namespace perfvault::hpctoolkit {

/// One thread's stored values of one metric at one node.
struct Reading {
  Node node = root_node;
  double own = 0;              // measured at the node itself, and in none of its children
  double inclusive = unknown;  // as the source gives it
};

/// Stored values differ from exact sums by up to these fractions.
inline constexpr double binary_rounding = 1e-10;
inline constexpr double six_digit_rounding = 1.01e-5;  // 5e-6 in a sum, and 5e-6 in its terms

/// What one thread cost, in any number of metrics. Threads are worked out side by side.
class ThreadCosts {
 public:
  explicit ThreadCosts(const ContextTree& tree) : tree_(&tree) {}

  /// Takes readings in rising node order. What an inclusive value holds beyond the node's and its
  /// descendants' own was pruned, unless rounding explains it.
  void add(MetricIndex metric, std::span<const Reading> readings, double rounding);

  ThreadIndex thread = whole_trial;

 private:
  friend class Profile;
  struct Cost {
    MetricIndex metric;
    Node node;
    double value;
  };
  const ContextTree* tree_;
  std::vector<Cost> own_;
  std::vector<Cost> pruned_;
  std::size_t shortfalls_ = 0;  // inclusive values below the sum of their parts
};

class Profile {
 public:
  explicit Profile(ContextTree& tree) : tree_(tree) {}

  MetricIndex add_metric(Metric metric);
  Metric& metric(MetricIndex index) { return metrics_[index].metric; }
  bool has_values(MetricIndex index) const { return !metrics_[index].columns.empty(); }
  /// The sum of all exclusive values so far.
  double total(MetricIndex index) const { return metrics_[index].total; }

  /// Runs `read(0)` to `read(count - 1)` on all cores. Their threads must not decrease.
  void add_threads(std::size_t count, const std::function<void(std::size_t, ThreadCosts&)>& read);

  /// Gives the trial its events, and the exclusive values of its paths.
  void release(Trial& trial);

 private:
  struct Values {
    Metric metric;
    std::unordered_map<EventIndex, Column> columns;
    double total = 0;
  };
  void add(MetricIndex metric, EventIndex path, ThreadIndex thread, double value);
  void note_repairs(Trial& trial) const;

  ContextTree& tree_;
  std::vector<Values> metrics_;
  std::size_t pruned_ = 0;
  std::size_t shortfalls_ = 0;
};

/// The last step of an import: inclusive values, and regions.
void complete_profile(Trial& trial);

}  // namespace perfvault::hpctoolkit
