// One `profile.N.C.T` file: one thread's values of one metric.
#pragma once

#include <deque>
#include <unordered_map>

#include "schema/model.hpp"

namespace perfvault::tau {

/// Numbers the timers of a run of files, so that each name is taken apart once and not once a file.
class TimerTable {
 public:
  struct Timer {
    std::string name;
    std::string groups;
    std::uint32_t next = 0;  // the timer that followed it last
  };

  std::uint32_t add(std::string_view name, std::string_view groups);
  const std::deque<Timer>& timers() const { return timers_; }

 private:
  std::deque<Timer> timers_;  // a deque, since the keys below point into it
  std::unordered_multimap<std::string_view, std::uint32_t> by_name_;
  std::uint32_t last_ = 0;
};

struct TextFile {
  struct Row {
    std::uint32_t timer = 0;  // in the TimerTable
    double calls = 0, subroutines = 0, exclusive = 0, inclusive = 0;
  };

  std::string metric;
  std::vector<Metadata> metadata;
  std::vector<Row> rows;
  std::vector<std::pair<std::string, Counter::Cell>> counters;
  std::vector<Note> notes;
};

/// Whether a file starts as a text profile does.
bool is_text_profile(std::string_view prefix);

/// Throws Error with the line.
TextFile parse_text_file(std::string_view bytes, TimerTable& timers);

}  // namespace perfvault::tau
