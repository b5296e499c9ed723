// What a trace holds beside its threads' call stacks. Times are on the trace's clock.
#pragma once

#include "schema/model.hpp"

namespace perfvault {

inline constexpr std::int64_t no_time = std::numeric_limits<std::int64_t>::min();
inline constexpr std::uint32_t no_communicator = std::numeric_limits<std::uint32_t>::max();

/// An MPI communicator, or a type of link without members.
struct Communicator {
  std::string name;
  std::vector<ThreadIndex> members;  // by their rank in it

  bool operator==(const Communicator&) const = default;
};

/// A thread's part in an operation, which one call may post and a later one complete. What the source does
/// not say keeps its default: an unmatched message has one end without times.
struct Participation {
  ThreadIndex thread = whole_trial;
  std::int64_t posted_ns = no_time;
  std::int64_t completed_ns = no_time;
  EventIndex posted_in = no_event;
  EventIndex completed_in = no_event;

  bool operator==(const Participation&) const = default;
};

enum class LinkKind : std::uint8_t { message, synchronous_message, launch, other };

/// A message, the launch of work on a device, or another arrow from thread to thread.
struct Link {
  Participation from, to;
  LinkKind kind = LinkKind::message;
  std::int64_t bytes = -1;
  std::int64_t tag = -1;
  std::uint32_t communicator = no_communicator;

  bool operator==(const Link&) const = default;
};

enum class CollectiveKind : std::uint8_t {
  other,
  barrier,
  broadcast,
  scatter,
  gather,
  reduce,
  all_gather,
  all_reduce,
  all_to_all,
  reduce_scatter,
  scan,
  exclusive_scan
};

/// One member's part in a collective operation. Those of one communicator and number make an instance.
struct Collective {
  Participation member;
  CollectiveKind kind = CollectiveKind::other;
  std::uint32_t communicator = no_communicator;
  std::int64_t number = 0;
  ThreadIndex root = whole_trial;
  std::int64_t bytes_sent = -1;
  std::int64_t bytes_received = -1;

  bool operator==(const Collective&) const = default;
};

enum class DeviceWork : std::uint8_t { kernel, copy, fill };

/// Work on a GPU's stream. Unlike the records of the stream's trace, these may overlap.
struct DeviceInterval {
  ThreadIndex stream = 0;
  std::int64_t start_ns = 0;
  std::int64_t end_ns = 0;
  EventIndex event = no_event;
  DeviceWork kind = DeviceWork::kernel;
  std::int64_t bytes = -1;

  bool operator==(const DeviceInterval&) const = default;
};

}  // namespace perfvault
