// Who sends how much to whom.
#pragma once

#include <map>

#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

struct Traffic {
  struct Volume {
    std::int64_t messages = 0;
    double bytes = 0;  // unknown if any message's size is

    Volume& operator+=(const Volume& more) {
      messages += more.messages;
      bytes += more.bytes;
      return *this;
    }
  };
  static constexpr std::int64_t unknown_rank = -1;
  struct Pair {
    std::int64_t sender = 0, receiver = 0;
    Volume volume;
  };
  struct Host {
    Volume within, sent, received;  // the last two to and from other hosts
  };

  TrialInfo trial;
  std::int64_t last_rank = 0;
  Volume total;
  std::vector<Pair> pairs;               // the heaviest first
  std::map<std::int64_t, Volume> sizes;  // by the least size of a class: -1 (unknown), 0, 1, 2, 4, 8...
  std::map<std::string, Host> hosts;     // empty unless the trace names every rank's
  std::vector<std::string> notes;
};

/// Of all sends in the trial's focus, matched or not. Throws NotAvailable if the trial has none.
Traffic traffic(TrialView& trial);
std::string traffic_sentence(const Traffic& traffic);

Table traffic_pair_table(const Traffic& traffic);
Table traffic_size_table(const Traffic& traffic);
Table traffic_host_table(const Traffic& traffic);

/// "512 B", "1.50 MiB".
std::string bytes_phrase(double bytes);
/// "0 B", "1 KiB to under 2 KiB", for a key of `Traffic::sizes`.
std::string size_class_phrase(std::int64_t least);

}  // namespace perfvault
