// What a trace's messages and collective operations can show, and what they cannot.
#pragma once

#include "engine/messages/mpi_trace.hpp"
#include "engine/messages/wait_kind.hpp"

namespace perfvault {

struct MessageCoverage {
  std::vector<bool> communicates;  // by thread
  std::size_t unmatched = 0;
  ByWaitKind<bool> is_hidden{};  // the program may have waited so, but the trace cannot show it
  std::vector<std::string> notes;
};

/// Give it every row.
class CoverageCheck {
 public:
  explicit CoverageCheck(const MpiTrace& trace);

  /// Whether it is a matched message between two MPI calls.
  bool add(const Link& link);
  void add(const Collective& row);
  /// Throws NotAvailable if the trace has neither messages within MPI calls nor collective operations.
  MessageCoverage finish();

 private:
  const MpiTrace& trace_;
  MessageCoverage coverage_;
  ByWaitKind<bool> is_seen_{};
  std::size_t outside_calls_ = 0;
  std::vector<bool> has_rows_;  // by `slot` of a call's path
};

}  // namespace perfvault
