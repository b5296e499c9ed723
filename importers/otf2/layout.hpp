// Which rank and thread each location is, and who belongs to each communicator.
#pragma once

#include "importers/otf2/definitions.hpp"
#include "schema/trace/timed_rows.hpp"

namespace perfvault::otf2 {

/// In MPI_COMM_WORLD. Processes outside it come after its ranks.
using Rank = std::uint32_t;
inline constexpr Rank no_rank = UINT32_MAX;

struct Place {
  Id location = 0;
  Rank rank = 0;
  ThreadIndex thread = whole_trial;  // none for a location that only records metrics
};

struct Layout {
  std::vector<Place> places;  // by rank, then thread
  std::vector<Thread> threads;
  std::vector<ThreadIndex> main_threads;  // by rank
  std::unordered_map<Id, Rank> ranks;     // by location

  std::size_t rank_count() const { return main_threads.size(); }
  Rank rank_of(ThreadIndex thread) const { return static_cast<Rank>(threads[thread].rank); }
};

Layout lay_out(const Definitions& definitions);

/// The communicators that records use, numbered in the order of their first use.
class Communicators {
 public:
  struct Entry {
    std::uint32_t index = 0;
    std::string name;
    std::vector<Rank> members;    // none in MPI_COMM_SELF
    std::size_t first_group = 0;  // the size of an intercommunicator's first group; otherwise 0
    bool is_self = false;
    bool has_world_ranks = false;  // in its records
    std::unordered_map<Rank, std::size_t> positions;

    /// Throws Damage unless the rank is a member.
    std::size_t position_of(Rank rank) const;
  };

  Communicators(const Definitions& definitions, const Layout& layout)
      : definitions_(definitions), layout_(layout) {}

  const Entry& use(Id id) { return last_ != nullptr && id == last_id_ ? *last_ : find(id); }
  /// Whom a record of rank `own` means by `peer`. Throws Damage if there is no such member.
  Rank world_rank(const Entry& communicator, Rank own, std::uint64_t peer) const;

  const Entry& operator[](std::size_t index) const { return *in_order_[index]; }
  std::size_t size() const { return in_order_.size(); }
  std::vector<Communicator> rows() const;

 private:
  const Entry& find(Id id);

  const Definitions& definitions_;
  const Layout& layout_;
  std::unordered_map<Id, Entry> by_id_;
  std::vector<const Entry*> in_order_;
  const Entry* last_ = nullptr;
  Id last_id_ = 0;
};

}  // namespace perfvault::otf2
