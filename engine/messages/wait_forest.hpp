#pragma once

#include <array>
#include <vector>

#include "engine/messages/wait_kind.hpp"
#include "schema/model.hpp"

namespace perfvault {

/// How many threads wait, by the kind of their own wait.
struct WaitCounts : ByWaitKind<std::int32_t> {
  WaitCounts& operator+=(const WaitCounts& other) {
    for (std::size_t kind = 0; kind < size(); ++kind) (*this)[kind] += other[kind];
    return *this;
  }
  WaitCounts& operator-=(const WaitCounts& other) {
    for (std::size_t kind = 0; kind < size(); ++kind) (*this)[kind] -= other[kind];
    return *this;
  }
  friend WaitCounts operator+(WaitCounts left, const WaitCounts& right) { return left += right; }
  friend WaitCounts operator-(WaitCounts left, const WaitCounts& right) { return left -= right; }
};

/// Who waits for whom at one instant: a tree for each thread that runs, with those that wait for it beneath.
/// It is Sleator and Tarjan's link-cut tree, so that a chain through all ranks costs only its logarithm.
class WaitForest {
 public:
  explicit WaitForest(std::size_t threads) : nodes_(threads + 1) {}

  /// The thread at the start of this one's chain of waits, which may be itself.
  ThreadIndex head(ThreadIndex thread);
  /// `thread` must be a head, and not that of `cause`.
  void link(ThreadIndex thread, ThreadIndex cause, const WaitCounts& weight);
  /// Ends the thread's wait. Returns the weight of those that wait for it, directly or not.
  WaitCounts cut(ThreadIndex thread);

 private:
  /// Node 0 is none. A splay tree holds a stretch of a chain, with its start on the left.
  struct Node {
    std::uint32_t parent = 0;
    std::array<std::uint32_t, 2> children{};
    WaitCounts weight{};
    WaitCounts hanging{};  // the totals of the splay trees that hang from it
    WaitCounts total{};
  };

  bool is_top(std::uint32_t node) const;
  void update(std::uint32_t node);
  void rotate(std::uint32_t node);
  void splay(std::uint32_t node);
  void expose(std::uint32_t node);

  std::vector<Node> nodes_;
};

}  // namespace perfvault
