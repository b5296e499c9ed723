// The command lines that findings offer. Each carries those of the user's options that it takes.
#pragma once

#include "engine/diagnosis/diagnosis.hpp"

namespace perfvault {

/// As one word for a POSIX shell.
std::string shell_word(std::string_view text);

class Commands {
 public:
  Commands(StoreReader& reader, const DiagnosisOptions& options) : reader_(reader), options_(options) {}

  std::string top(const TrialInfo& trial) const;
  std::string groups(const TrialInfo& trial) const;
  std::string imbalance_by_event(const TrialInfo& trial) const;
  std::string timeline(const TrialInfo& trial) const;
  /// One region on every thread, the costliest first.
  std::string threads(TrialView& trial, EventIndex region) const;
  std::string scaling(const std::vector<TrialInfo>& trials, bool weak,
                      std::vector<std::string> more = {}) const;
  std::string changes(const std::vector<TrialInfo>& trials) const;
  std::string history(const std::vector<TrialInfo>& trials) const;

 private:
  enum class Takes : std::uint8_t { metric, rules, both };
  std::string line(std::vector<std::string> words, Takes takes) const;
  std::string selection(const std::vector<TrialInfo>& trials) const;

  StoreReader& reader_;
  const DiagnosisOptions& options_;
};

}  // namespace perfvault
