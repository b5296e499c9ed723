#pragma once

#include <array>
#include <cstdint>
#include <string_view>

namespace perfvault {

/// Scalasca's wait states. docs/reference/messages.md defines them.
enum class WaitKind : std::uint8_t {
  late_sender,
  late_receiver,
  wait_at_barrier,
  wait_at_nxn,
  late_broadcast,
  early_reduce,
  early_scan
};

struct WaitKindName {
  std::string_view key, title;
  std::string_view awaited;  // follows "waiting"
};
inline constexpr std::array<WaitKindName, 7> wait_kinds{{
    {"late_sender", "Late sender", "for a message that is not yet sent"},
    {"late_receiver", "Late receiver", "to send until the receive is posted"},
    {"wait_at_barrier", "Wait at barrier", "for the last rank to reach a barrier"},
    {"wait_at_nxn", "Wait at N x N", "for the last rank to reach an all-to-all operation"},
    {"late_broadcast", "Late broadcast", "for the root of a broadcast or scatter"},
    {"early_reduce", "Early reduce", "as the root of a reduction or gather"},
    {"early_scan", "Early scan", "for the lower ranks of a scan"},
}};

constexpr std::size_t index_of(WaitKind kind) { return static_cast<std::size_t>(kind); }

template <class Value>
using ByWaitKind = std::array<Value, wait_kinds.size()>;

}  // namespace perfvault
