// A trial's paths as a graph without cycles, which can be unfolded from the top or climbed from below.
#pragma once

#include <vector>

#include "schema/model.hpp"

namespace perfvault {

/// One event's values, summed over threads.
struct EventSums {
  bool present = false;
  double exclusive = 0;
  double inclusive = 0;
  double calls = unknown;
};

/// Whatever is left out counts for the frame or loop around it.
enum class Detail : std::uint8_t { frames, loops, lines };

/// A junction is a place that calls are made from. In a complete tree, one call leads to each. Where TAU cut
/// its chains, several do, and the source does not say which of them caused how much of what follows.
using Junction = std::uint32_t;
inline constexpr Junction top_junction = 0;
inline constexpr Junction no_junction = UINT32_MAX;

struct Call {
  EventIndex event = no_event;  // a path, the first if several are folded; for a root of chains, its region
  Junction from = top_junction;
  Junction to = no_junction;
  double exclusive = 0;
  double inclusive = 0;           // its exclusive value, and its share of all that follows `to`
  double measured_inclusive = 0;  // as the source gives it
  double calls = unknown;
  double share = 1;     // of all that follows `to`
  bool shared = false;  // other calls lead to `to` as well, so `share` is an assumption
};

struct CallGraph {
  std::vector<Call> calls;
  std::vector<std::vector<std::uint32_t>> outgoing;  // calls, by junction
  std::vector<std::vector<std::uint32_t>> incoming;
  std::size_t known_callers = 0;  // of each call, at least: the longest chain's length, less one

  /// Fills `outgoing` and `incoming` from the calls.
  void link(std::size_t junctions);
};

/// For each event, the first path that looks the same at this detail: the same frames (and loops, and lines)
/// from the root down. `no_event` for what is not a path.
std::vector<EventIndex> fold_paths(const std::vector<Event>& events, Detail detail);

/// `sums` and `included` are by event; a path is a root if its parent is not included. A call's index is
/// above its caller's.
CallGraph graph_of_tree(const std::vector<Event>& events, const std::vector<EventSums>& sums,
                        const std::vector<bool>& included, Detail detail);

/// Stitches TAU's chains, or its phase paths, together where they overlap. Every region's exclusive value
/// is in the graph exactly once.
CallGraph graph_of_chains(const std::vector<Event>& events, const std::vector<EventSums>& sums);

/// The region of a path, or a region itself.
inline EventIndex region_of(const std::vector<Event>& events, EventIndex event) {
  return events[event].kind == EventKind::path ? events[event].region : event;
}

}  // namespace perfvault
