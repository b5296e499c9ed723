#include "engine/messages/collectives.hpp"

#include "schema/trace/timed_blocks.hpp"

namespace perfvault {

std::optional<WaitKind> wait_kind_of(CollectiveKind kind) {
  switch (kind) {
    case CollectiveKind::barrier:
      return WaitKind::wait_at_barrier;
    case CollectiveKind::all_gather:
    case CollectiveKind::all_reduce:
    case CollectiveKind::all_to_all:
    case CollectiveKind::reduce_scatter:
      return WaitKind::wait_at_nxn;
    case CollectiveKind::broadcast:
    case CollectiveKind::scatter:
      return WaitKind::late_broadcast;
    case CollectiveKind::gather:
    case CollectiveKind::reduce:
      return WaitKind::early_reduce;
    case CollectiveKind::scan:
    case CollectiveKind::exclusive_scan:
      return WaitKind::early_scan;
    default:
      return std::nullopt;
  }
}

std::optional<WaitKind> wait_kind_of(std::string_view function) {
  if (function.ends_with("_init") || function == "alloc_mem") return std::nullopt;
  if (function == "barrier") return WaitKind::wait_at_barrier;
  if (function.starts_with("all") || function.starts_with("reduce_scatter")) return WaitKind::wait_at_nxn;
  if (function == "bcast" || function.starts_with("scatter")) return WaitKind::late_broadcast;
  if (function == "reduce" || function.starts_with("gather")) return WaitKind::early_reduce;
  if (function == "scan" || function == "exscan") return WaitKind::early_scan;
  return std::nullopt;
}

CollectiveInstances::CollectiveInstances(StoreReader& reader, const TrialInfo& trial)
    : communicators_(read_communicators(reader, trial)),
      instances_(communicators_.size()),
      positions_(communicators_.size()) {}

std::optional<std::size_t> CollectiveInstances::instance_of(const Collective& row) {
  if (row.communicator == no_communicator || members(row).size() < 2 || !wait_kind_of(row.kind) ||
      row.member.thread == whole_trial || row.member.posted_ns == no_time ||
      row.member.completed_ns == no_time) {
    return std::nullopt;
  }
  const auto [entry, is_new] = instances_[row.communicator].try_emplace(row.number, count_);
  if (is_new) ++count_;
  return entry->second;
}

std::optional<std::size_t> CollectiveInstances::position(const Collective& row,
                                                         const std::vector<Thread>& threads) {
  auto& positions = positions_[row.communicator];
  if (positions.empty()) {
    for (std::size_t at = 0; at < members(row).size(); ++at) {
      if (members(row)[at] != whole_trial) positions.emplace(threads[members(row)[at]].rank, at);
    }
  }
  const auto found = positions.find(threads[row.member.thread].rank);
  return found == positions.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace perfvault
