// All that is read from the locations, on the clocks as recorded.
#pragma once

#include <set>

#include "importers/common/trace_builder.hpp"
#include "importers/otf2/collectives.hpp"
#include "importers/otf2/messages.hpp"

namespace perfvault::otf2 {

/// What the trial's notes tell of.
struct Oddities {
  std::size_t steps_back = 0;
  std::size_t mismatched_leaves = 0;
  std::string first_mismatch;
  double ticks_after_mismatch = 0;  // from each thread's first one to its end
  std::size_t leaves_of_nothing = 0;
  std::size_t left_open = 0;
  std::size_t missing_records = 0;
  std::size_t unknown_records = 0;
  std::size_t pauses = 0;
  std::size_t buffer_flushes = 0;
  double flush_ticks = 0;
  std::size_t samples = 0;
  std::size_t task_switches = 0;
  std::size_t one_sided_transfers = 0;

  std::size_t sends_never_completed = 0;
  std::size_t receives_never_completed = 0;
  std::size_t receives_never_posted = 0;
  std::size_t cancelled_requests = 0;
  std::size_t without_peer = 0;
  std::size_t nonblocking_collectives = 0;
  std::size_t intercommunicator_collectives = 0;
  std::set<ThreadIndex> further_mpi_threads;
};

struct Recording {
  struct ThreadTapes {
    Tape records;      // the step from the last one's start, and the path plus 1
    Tape device_work;  // start, length, event, kind, and bytes plus 1
    Tick end = 0;
    Tick after_last_leave = 0;  // up to `end`, if regions are left open
  };

  /// From a first record to a last one. `first` is above `last` while there is none.
  struct Span {
    Tick first = tick_limit, last = 0;
  };

  Recording(const Definitions& all, const Layout& places, Trial& trial)
      : definitions(all),
        layout(places),
        builder(trial, static_cast<double>(all.ticks_per_second)),
        communicators(all, places),
        messages(tapes, places.rank_count()),
        collectives(tapes, places.rank_count()),
        threads(places.threads.size(), {Tape(tapes), Tape(tapes)}),
        spans(places.rank_count()) {}

  const Definitions& definitions;
  const Layout& layout;
  TraceBuilder builder;
  TapeStore tapes;
  Communicators communicators;
  Messages messages;
  Collectives collectives;
  std::vector<ThreadTapes> threads;
  std::vector<Tape> gauges;  // for each of the trial's: the step from the last time, and the value's bits

  std::vector<Span> spans;  // by rank
  Span span;

  bool has_clock_offsets = false;
  std::string command;
  Oddities oddities;
};

}  // namespace perfvault::otf2
