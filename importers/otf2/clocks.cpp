#include "importers/otf2/clocks.hpp"

#include <algorithm>
#include <atomic>
#include <map>

#include "schema/base/parallel.hpp"

namespace perfvault::otf2 {
namespace {

/// A receiver's shift must exceed the sender's by `lead`, which may be negative.
struct Lead {
  Rank sender;
  Tick lead;
};

/// The longest paths through the ranks' conditions, by Bellman and Ford's method.
class ShiftSearch {
 public:
  explicit ShiftSearch(std::size_t ranks) : shifts_(ranks), raised_by_(ranks, no_rank) {}

  const std::vector<Tick>& shifts() const { return shifts_; }

  /// False if no constants fit.
  bool run(const std::vector<std::vector<Lead>>& leads, const Dependencies& dependencies) {
    // Messages may need a round for each rank, and their rounds are the cheap ones.
    const auto meet_messages = [&] {
      for (Rank receiver = 0; receiver < leads.size(); ++receiver) {
        for (const auto& [sender, lead] : leads[receiver])
          raise(sender, receiver, shifts_[sender] + lead - shifts_[receiver]);
      }
      return true;
    };
    return until_settled([&] {
      if (!until_settled(meet_messages)) return false;
      dependencies.for_each_need(
          shifts_, [&](Rank needed, Rank needing, Tick late_by) { raise(needed, needing, late_by); });
      return true;
    });
  }

 private:
  void raise(Rank cause, Rank rank, Tick by) {
    if (by <= 0) return;
    changed_ = true;
    raised_by_[rank] = cause;
    if (by < tick_limit - shifts_[rank]) {
      shifts_[rank] += by;
    } else {
      raised_by_[rank] = rank;  // no clock is that far off, so this counts as a circle
    }
  }

  bool until_settled(auto round) {
    for (std::size_t rounds = 0; rounds <= shifts_.size(); ++rounds) {
      changed_ = false;
      if (!round() || has_circle()) return false;
      if (!changed_) return true;
    }
    return false;
  }

  /// Ranks that raise each other in a circle would do so for ever. It shows long before the last round.
  bool has_circle() const {
    std::vector<Rank> reached_from(shifts_.size(), no_rank);
    for (Rank start = 0; start < shifts_.size(); ++start) {
      Rank rank = start;
      for (; rank != no_rank && reached_from[rank] == no_rank; rank = raised_by_[rank])
        reached_from[rank] = start;
      if (rank != no_rank && reached_from[rank] == start) return true;
    }
    return false;
  }

  std::vector<Tick> shifts_;
  std::vector<Rank> raised_by_;
  bool changed_ = false;
};

}  // namespace

ClockShifts find_clock_shifts(const Layout& layout, const Messages& messages,
                              const Dependencies& dependencies) {
  std::vector<std::vector<Lead>> leads(layout.rank_count());
  std::atomic<std::size_t> early_messages = 0;
  parallel_for(leads.size(), [&](std::size_t receiver) {
    std::map<Rank, Tick> largest;
    std::size_t early = 0;
    messages.match(static_cast<Rank>(receiver), [&](const MessageEnd* send, const MessageEnd* receive) {
      if (send == nullptr || receive == nullptr) return;
      const Tick lead = send->posted - receive->recorded;
      if (lead > 0) ++early;
      Tick& most = largest.try_emplace(send->sender, lead).first->second;
      most = std::max(most, lead);
    });
    early_messages += early;
    leads[receiver].reserve(largest.size());
    for (const auto& [sender, lead] : largest) leads[receiver].push_back({sender, lead});
  });
  ShiftSearch search(leads.size());
  const bool fits = search.run(leads, dependencies);
  return {fits ? search.shifts() : std::vector<Tick>(leads.size()), early_messages};
}

}  // namespace perfvault::otf2
