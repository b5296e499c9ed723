// Where a new trial goes, for `import` and `record`.
#pragma once

#include "cli/common/command.hpp"
#include "schema/store/trial_writer.hpp"

namespace perfvault {

/// --app, --experiment, --name, --tag, --date
Options label_options();

struct TrialLabels {
  std::string application;
  std::string experiment;
  std::optional<std::string> name;
  Tags tags;
  std::optional<std::int64_t> date_us;
};

/// Throws UsageError, so call it before the work.
TrialLabels labels_of(const Arguments& arguments);

/// What is known of a trial's source, for what neither the user nor the trial says.
struct Origin {
  std::string source;  // a path or a command line
  std::string name;
  std::int64_t modified_us = 0;
};

/// Compresses a trial, and gives it its names, tags and date. Store it with `add_trial`.
PackedTrial pack_and_label(Trial trial, const TrialLabels& labels, const Origin& origin);

/// "Imported gromacs/strong/256 (@8): 256 ranks, 49.5 s", or that it was skipped. Safe for a terminal.
std::string stored_line(const Stored& stored, std::string_view source, std::string_view verb = "Imported");
/// The same for a trial that was left in an inbox, and has no id yet.
std::string queued_line(const TrialInfo& info, std::string_view folder);

}  // namespace perfvault
