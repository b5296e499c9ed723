// Joins the members' parts in collective operations into instances.
#pragma once

#include "importers/otf2/layout.hpp"
#include "importers/otf2/tape.hpp"

namespace perfvault::otf2 {

/// One member's part.
struct CollectivePart {
  Tick begin = 0, end = 0;
  ThreadIndex thread = 0;
  EventIndex call = no_event;
  CollectiveKind kind = CollectiveKind::other;
  std::uint32_t communicator = 0;
  Rank root = no_rank;
  std::uint64_t bytes_sent = 0, bytes_received = 0;
  std::size_t number = 0;  // among the rank's parts on the communicator; `load` sets it
};

CollectiveKind collective_kind(std::uint64_t operation);
bool has_root(CollectiveKind kind);

class Collectives {
 public:
  Collectives(TapeStore& store, std::size_t ranks) : tapes_(ranks, Tape(store)) {}

  /// Ranks come one after another.
  void add(Rank rank, const CollectivePart& part);
  void end_rank(Rank rank);

  /// A rank's parts, by time. Safe on several threads.
  std::vector<CollectivePart> load(Rank rank) const;
  std::size_t ranks() const { return tapes_.size(); }

 private:
  std::vector<Tape> tapes_;
  Tick last_begin_ = 0;
};

/// Who must have begun each instance before whom can end it. Instances of one rank are left out.
class Dependencies {
 public:
  Dependencies(const Collectives& collectives, const Communicators& communicators);

  /// The instances that lack a member, or whose members differ on the operation or its root.
  std::size_t ragged_instances() const { return ragged_; }

  /// Visits each member that needs others, with the one of those that begins last and by how much that is
  /// after its own end, both with the ranks' `shifts` added. `visit` may raise them.
  void for_each_need(const std::vector<Tick>& shifts,
                     const std::function<void(Rank needed, Rank needing, Tick late_by)>& visit) const;
  /// The pairs in which a member ends before one that it needs begins.
  std::size_t violations() const;

 private:
  struct Span {
    Tick begin, end;
  };
  struct Instance {
    CollectiveKind kind;
    Rank root;
    std::size_t members = 0;
    bool agrees = true;
  };
  struct OnCommunicator {
    const std::vector<Rank>* members;
    std::vector<Instance> instances;
    std::vector<std::vector<Span>> spans;  // by member, then instance
  };

  /// For each whole instance: calls `start()`, then `needed(rank, begin)` for members that are needed by all
  /// that `needing(rank, end)` is called for afterwards.
  void walk(auto start, auto needed, auto needing) const;

  std::vector<OnCommunicator> communicators_;
  std::size_t ragged_ = 0;
};

}  // namespace perfvault::otf2
