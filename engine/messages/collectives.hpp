// Whom a member of a collective operation needs.
#pragma once

#include <unordered_map>

#include "engine/messages/wait_kind.hpp"
#include "schema/store/store_reader.hpp"
#include "schema/trace/timed_rows.hpp"

namespace perfvault {

/// The state in which an operation's members wait, if they need each other.
std::optional<WaitKind> wait_kind_of(CollectiveKind kind);
/// The same for a blocking function of MPI, named as `mpi_function` does.
std::optional<WaitKind> wait_kind_of(std::string_view function);

/// A trial's communicators, and the instances of its collective operations, numbered from 0 as they are met.
class CollectiveInstances {
 public:
  CollectiveInstances(StoreReader& reader, const TrialInfo& trial);

  /// Nothing for an operation in which nobody needs another.
  std::optional<std::size_t> instance_of(const Collective& row);
  /// These take a row that has an instance.
  const std::vector<ThreadIndex>& members(const Collective& row) const {
    return communicators_[row.communicator].members;
  }
  /// Its rank in the communicator. Nothing for a thread of a rank that is no member.
  std::optional<std::size_t> position(const Collective& row, const std::vector<Thread>& threads);

 private:
  std::vector<Communicator> communicators_;
  std::vector<std::unordered_map<std::int64_t, std::size_t>> instances_;  // by communicator, then number
  std::vector<std::unordered_map<std::int64_t, std::size_t>> positions_;  // by communicator, then world rank
  std::size_t count_ = 0;
};

}  // namespace perfvault
