// Simulated TAU runs with the producers' own timer names, and what the analyses say of them.
#pragma once

#include "tests/readers/inputs.hpp"

namespace perfvault::testing {

using ::testing::IsEmpty;
using Timers = std::vector<TauTimer>;

struct TimedThread {
  int rank = 0, thread = 0;
  Timers timers;
  TauItems metadata;
};

/// `timers` under a root that lasts 10 s, and so has the rest as its own time.
inline Timers in_ten_seconds(Timers timers, const std::string& root = ".TAU application") {
  double rest = 10;
  for (const TauTimer& timer : timers) rest -= timer.exclusive_s;
  timers.insert(timers.begin(), {root, rest, 10});
  return timers;
}

/// A store with one run.
class TimedRun : public Imports {
 public:
  explicit TimedRun(const std::vector<TimedThread>& threads) {
    for (const TimedThread& one : threads)
      write(fmt::format("run/profile.{}.0.{}", one.rank, one.thread), tau_file(one.timers, one.metadata));
    output({"import", "--app", "a", path("run")});
  }

  double scaling(const std::string& key, std::vector<std::string> options = {}) const {
    options.insert(options.begin(), {"scaling", "@1"});
    return rows(*this, options).at(0).number(key);
  }
  double efficiency() const { return scaling("parallel_efficiency"); }
};

/// "serial-work 6 in read_input" for each finding, with the region's name up to its first blank.
inline std::vector<std::string> findings_in(const Vault& vault, std::vector<std::string> arguments = {"@1"}) {
  arguments.insert(arguments.begin(), "diagnose");
  std::vector<std::string> lines;
  for (const Row& row : rows(vault, arguments)) {
    const std::string event = row.is_null("event") ? "" : " in " + row.text("event");
    lines.push_back(fmt::format("{} {:.3g}{}", row.text("finding"), row.number("seconds"),
                                event.substr(0, event.find(' ', 4))));
  }
  return lines;
}

}  // namespace perfvault::testing
