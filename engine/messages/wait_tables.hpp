// The waits in a trial's focus, summed in four ways.
#pragma once

#include "engine/messages/wait_kind.hpp"
#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

enum class WaitsBy : std::uint8_t { kind, event, thread, cause };

struct WaitSummary {
  /// A kind, a call path, a thread or a cause.
  struct Group {
    std::string label;
    ByWaitKind<double> seconds{};
  };

  TrialInfo trial;
  WaitsBy by = WaitsBy::kind;
  std::vector<Group> groups;  // the longest first, but kinds in their order
  Table table;
  std::string conclusion;
};

/// Throws NotAvailable for a trial without matched messages or collective operations.
WaitSummary summarise_waits(TrialView& trial, WaitsBy by);
std::vector<Field> wait_fields(WaitsBy by);

}  // namespace perfvault
