// Inputs for the tests of this folder, packed by hand or by the usual programs.
#pragma once

#include <fmt/core.h>

#include <numeric>
#include <stdexcept>

#include "tests/support/support.hpp"

namespace perfvault::testing {

/// One thread's TAU profile, which records no date.
inline std::string tau_profile(int microseconds) {
  return fmt::format(
      "1 templated_functions_MULTI_TIME\n# Name Calls Subrs Excl Incl ProfileCalls #\n"
      "\"main\" 1 0 {0} {0} 0 GROUP=\"TAU_USER\"\n0 aggregates\n",
      microseconds);
}

/// Rank n takes `first` + n microseconds.
inline void write_run(const Scratch& scratch, const std::string& folder, int ranks, int first = 100) {
  for (int rank = 0; rank < ranks; ++rank)
    scratch.write(fmt::format("{}/profile.{}.0.0", folder, rank), tau_profile(first + rank));
}

inline std::string shell(const Scratch& scratch, const std::string& command) {
  const Outcome outcome = run({.command = {"sh", "-ec", command}, .folder = scratch.folder()});
  if (outcome.status != 0) throw std::runtime_error(command + ": " + outcome.err);
  return outcome.out;
}

/// A member of a POSIX tar, for what no packing program would write. '1' is a hard link, '2' a symbolic one.
inline std::string tar_member(const std::string& name, const std::string& bytes, char type = '0',
                              const std::string& target = "") {
  std::string header(512, '\0');
  const auto put = [&](std::size_t at, const std::string& text) { header.replace(at, text.size(), text); };
  put(0, name);
  put(100, "0000644");
  put(124, fmt::format("{:011o}", bytes.size()));
  put(136, fmt::format("{:011o}", 1'600'000'000));
  put(148, std::string(8, ' ') + type + target);
  put(257, std::string("ustar\0"
                       "00",
                       8));
  put(148, fmt::format("{:06o}", std::accumulate(header.begin(), header.end(), 0)) + '\0');
  return header + bytes + std::string((512 - bytes.size() % 512) % 512, '\0');
}

inline std::string tar_end() { return std::string(1024, '\0'); }

}  // namespace perfvault::testing
