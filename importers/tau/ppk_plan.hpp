#pragma once

#include "importers/tau/profile_builder.hpp"

namespace perfvault::tau {

/// How a trial of any format is said in TAU's terms.
struct PpkPlan {
  struct Series {
    std::string name;
    const Cells* cells = nullptr;
    double factor = 1;  // to microseconds, for a time
  };
  struct Timer {
    std::string name;
    std::string groups;
    std::vector<EventIndex> events;  // whose values it adds up
    std::vector<EventIndex> places;  // loops and lines, whose exclusive values belong to it
  };

  std::vector<Series> metrics;
  std::vector<Timer> timers;
  std::vector<ThreadId> threads;  // all different, and within 32 bits
  std::vector<Metadata> metadata;
  std::vector<Note> notes;
};

/// Throws Error if the trial has no per-thread values.
PpkPlan plan_ppk(const Trial& trial);

}  // namespace perfvault::tau
