// TAU measures chains of at most D timers. What follows a chain is known only by its last D - 1 names, so
// those are the junctions: "a => b => c" leads from the junction "a => b" to the junction "b => c".
#pragma once

#include <unordered_map>

#include "engine/tree/call_graph.hpp"

namespace perfvault {

/// The paths as a trie of names.
class Chains {
 public:
  explicit Chains(const std::vector<Event>& events);

  std::size_t longest() const { return longest_; }
  Junction after_root(EventIndex region) const;
  Junction after(EventIndex path) const;

 private:
  EventIndex child(EventIndex parent, EventIndex region) const;

  std::unordered_map<std::uint64_t, EventIndex> children_;
  std::vector<std::size_t> lengths_;
  std::vector<EventIndex> tails_;  // the path without its first name
  std::size_t longest_ = 0;
};

/// A call for each chain in `sums`. A region is a root for whatever no chain that ends in it accounts for.
std::vector<Call> measured_calls(const std::vector<Event>& events, const std::vector<EventSums>& sums,
                                 const Chains& chains);

}  // namespace perfvault
