// Runs a command, and measures it.
#pragma once

#include <functional>

#include "recorder/child.hpp"
#include "recorder/counters.hpp"
#include "schema/trial.hpp"

namespace perfvault::recorder {

struct RecordOptions {
  std::vector<std::string> command;
  std::vector<std::string> counters;     // if empty, instructions and cycles where they can be counted
  std::optional<std::size_t> frequency;  // samples a second; without one, nothing is sampled
  /// The ranks' files pass through a folder in this one; PAPI's go to $PAPI_OUTPUT_DIRECTORY if that is set.
  /// The ranks on other nodes must see it, which rules out /tmp.
  std::string shared_folder;
  /// Told, before the command starts, of what will not be measured.
  std::function<void(const Note&)> warn;
};

struct Recording {
  std::string command_line;  // as it would be typed to a shell
  std::string program;       // its name, past any launcher
  Ending ending;
  std::string failure;  // "exited with status 3"; empty for a good run
  Trial trial;
  /// Holds the ranks' files, if the trial was made of any. The caller removes it once the trial is safe.
  std::string rank_folder;
};

Recording record(const RecordOptions& options);

}  // namespace perfvault::recorder
