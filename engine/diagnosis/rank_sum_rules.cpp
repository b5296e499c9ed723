// Findings from sums over ranks and each call path's extremes. None can name a rank.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <functional>

#include "engine/balance/rank_sums.hpp"
#include "engine/diagnosis/phrases.hpp"
#include "engine/diagnosis/rules.hpp"

namespace perfvault {
namespace {

class RankSumRules {
 public:
  RankSumRules(Measure& measure, const MeanRank& mean, const ActivityRules& rules, const Commands& commands)
      : measure_(measure),
        mean_(mean),
        commands_(commands),
        events_(measure.trial().events()),
        paths_(path_spreads(measure, rules)),
        communication_(mean.activity[Activity::communication] - mean.activity.startup),
        unexplained_(communication_) {}

  std::vector<Finding> run() {
    find_startup();
    find_uneven_work();
    find_messages();
    find_idling();
    return std::move(findings_);
  }

 private:
  static constexpr std::size_t most_named = 3;
  /// A callee with this much of its caller's imbalance is the better name for it.
  static constexpr double most_of_it = 0.8;
  static constexpr double least_excess = 0.1;

  static double excess(const PathSpread& path) { return path.inclusive.max - path.inclusive.mean; }
  std::string amount(double cost) const { return amount_phrase(cost, measure_.name(), measure_.unit()); }
  bool matters(double cost, double least_share) const {
    return cost >= least_share * mean_.runtime && (measure_.unit() != "s" || cost >= least_seconds);
  }

  void add(std::string id, const PathSpread* path, double cost, std::string headline, std::string message,
           AnalysisRequest command) {
    findings_.push_back({std::move(id), Scope::run, measure_.trial().info(),
                         path != nullptr ? named(events_, path->path).name : "",
                         measure_.unit() == "s" ? cost : unknown, cost / mean_.runtime, std::move(headline),
                         std::move(message), std::move(command)});
  }

  /// Largest first, while they are of any size beside the first.
  std::vector<const PathSpread*> leading(Activity activity, bool is_startup) const {
    std::vector<const PathSpread*> found;
    for (const PathSpread& path : paths_) {
      if (path.about.activity == activity && path.about.has(trait::startup) == is_startup)
        found.push_back(&path);
    }
    std::ranges::stable_sort(found, std::greater(),
                             [](const PathSpread* path) { return path->exclusive.mean; });
    found.resize(std::min(found.size(), most_named));
    while (found.size() > 1 && found.back()->exclusive.mean < found[0]->exclusive.mean / 10) found.pop_back();
    return found;
  }

  std::string phrase(const std::vector<const PathSpread*>& paths) const {
    std::vector<std::string> parts;
    parts.reserve(paths.size());
    for (const PathSpread* path : paths)
      parts.push_back(fmt::format("{} ({})", path->label, amount(path->exclusive.mean)));
    return list_phrase(parts);
  }

  void find_startup() {
    const auto calls = leading(Activity::communication, true);
    const double cost = mean_.activity.startup;
    if (calls.empty() || !matters(cost, least_named_share)) return;
    add("startup-cost", calls[0], cost, "starting and stopping communication",
        fmt::format(
            "Starting and stopping communication takes the average rank {}, a fixed cost that matters "
            "less in a longer run. It is in {}.",
            amount(cost), phrase(calls)),
        commands_.top(measure_.trial().info()));
  }

  bool lies_under(EventIndex path, EventIndex caller) const {
    while (path != no_event && path > caller) path = events_[path].parent;
    return path == caller;
  }

  /// Other ranks may have other work meanwhile, so no more is claimed than they are seen to wait.
  void find_uneven_work() {
    std::vector<const PathSpread*> uneven;
    for (const PathSpread& path : paths_) {
      if (path.only_works && excess(path) >= least_excess * path.inclusive.mean) uneven.push_back(&path);
    }
    for (std::size_t count = 0; count < most_named && !uneven.empty(); ++count) {
      const PathSpread* const widest =
          *std::ranges::max_element(uneven, {}, [](auto* path) { return excess(*path); });
      const PathSpread* worst = widest;
      for (const PathSpread* path : uneven) {
        if (excess(*path) >= most_of_it * excess(*widest) && lies_under(path->path, worst->path))
          worst = path;
      }
      const double cost = std::min(excess(*worst), unexplained_);
      if (!matters(cost, least_named_share)) return;
      unexplained_ -= cost;
      add("imbalanced-region", worst, cost, "imbalance in " + worst->label,
          fmt::format("{}{} takes up to {} on a rank, against a mean of {}. The difference is lost only if "
                      "the other ranks "
                      "wait for that one, and they spend {} in communication on average.",
                      worst->label, worst->has_callees ? ", with what it calls," : "",
                      amount(worst->inclusive.max), amount(worst->inclusive.mean), amount(communication_)),
          commands_.imbalance_by_event(measure_.trial().info()));
      std::erase_if(uneven, [&](const PathSpread* path) {
        return lies_under(path->path, worst->path) || lies_under(worst->path, path->path);
      });
    }
  }

  void find_messages() {
    const auto calls = leading(Activity::communication, false);
    if (calls.empty() || !matters(communication_, least_usual_share) ||
        !matters(unexplained_, least_named_share))
      return;
    std::string message =
        fmt::format("The average rank communicates for {}, or {} of the run, led by {}.",
                    amount(communication_), percent_phrase(communication_ / mean_.runtime), phrase(calls));
    if (unexplained_ < communication_)
      message += fmt::format(" Uneven work may explain {} of that.", amount(communication_ - unexplained_));
    const Statistics& first = calls[0]->exclusive;
    if (first.min < first.mean / 2) {
      message += fmt::format(
          " {} takes from {} to {}, depending on the rank, which points to waiting for other ranks.",
          calls[0]->label, amount(first.min), amount(first.max));
    } else {
      message += " Without the ranks' own times, waiting for imbalance cannot be told from it.";
    }
    add("communication-cost", calls[0], unexplained_, "communication", std::move(message),
        std::isnan(first.max) ? commands_.top(measure_.trial().info())
                              : commands_.imbalance_by_event(measure_.trial().info()));
  }

  void find_idling() {
    const auto waits = leading(Activity::idle, false);
    const double cost = mean_.activity[Activity::idle];
    if (waits.empty() || !matters(cost, least_usual_share)) return;
    add("waiting-cost", waits[0], cost,
        waits[0]->about.has(trait::gpu_wait) ? "waiting for the GPU" : "waiting",
        fmt::format("The average rank waits for {}, or {} of the run, in {}.", amount(cost),
                    percent_phrase(cost / mean_.runtime), phrase(waits)),
        commands_.top(measure_.trial().info()));
  }

  Measure& measure_;
  const MeanRank& mean_;
  const Commands& commands_;
  const std::vector<Event>& events_;
  const std::vector<PathSpread> paths_;
  const double communication_;  // of the mean rank, without starting and stopping
  double unexplained_;          // of that
  std::vector<Finding> findings_;
};

}  // namespace

std::vector<Finding> find_in_rank_sums(Measure& measure, const MeanRank& mean, const ActivityRules& rules,
                                       const Commands& commands) {
  return RankSumRules(measure, mean, rules, commands).run();
}

}  // namespace perfvault
