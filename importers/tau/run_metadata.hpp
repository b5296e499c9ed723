// What TAU's metadata says about a run and its threads.
#pragma once

#include "schema/trial.hpp"

namespace perfvault::tau {

inline constexpr std::string_view host_key = "Hostname";
inline constexpr std::string_view start_key = "Starting Timestamp";
inline constexpr std::string_view end_key = "Ending Timestamp";
/// The PPK writer adds these for threads that TAU's three numbers do not describe.
inline constexpr std::string_view thread_name_key = "perfvault thread name";
inline constexpr std::string_view thread_kind_key = "perfvault thread kind";
inline constexpr std::string_view thread_device_key = "perfvault thread device";
/// And these for a trial of another format.
inline constexpr std::string_view format_key = "perfvault format";
inline constexpr std::string_view call_tree_key = "perfvault call tree";

/// Gives the trial each key that the first thread has and no other thread contradicts. TAU writes the full
/// set for the first rank only, and for the others what differs from it.
void share_metadata(Trial& trial);

/// Sets the trial's start, and its threads' hosts and kinds.
void apply_metadata(Trial& trial);

/// The time that an item records, in microseconds since the Unix epoch, if it has this key.
std::optional<std::int64_t> timestamp(const Metadata& item, std::string_view key);

}  // namespace perfvault::tau
