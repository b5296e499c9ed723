// Runs a command, and measures it.
#pragma once

#include <functional>

#include "recorder/child.hpp"
#include "schema/trial.hpp"

namespace perfvault::recorder {

struct RecordOptions {
  std::vector<std::string> command;
  std::vector<std::string> counters;  // if empty, instructions and cycles where they can be counted
  /// PAPI's files pass through a folder in this one, unless $PAPI_OUTPUT_DIRECTORY names another.
  /// The ranks on other nodes must see it, which rules out /tmp.
  std::string shared_folder;
  /// Told of each counter that cannot be counted, before the command starts. The trial has these notes too.
  std::function<void(const Note&)> warn;
};

struct Recording {
  std::string command_line;  // as it would be typed to a shell
  Ending ending;
  std::string failure;  // "exited with status 3"; empty for a good run
  Trial trial;
};

/// The names in "PAPI_TOT_INS, PAPI_TOT_CYC", each once.
std::vector<std::string> split_counters(std::string_view list);

Recording record(const RecordOptions& options);

}  // namespace perfvault::recorder
