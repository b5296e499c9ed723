// What TAU's names mean. The readers and the writer all go by these rules.
#pragma once

#include "schema/rules/region_names.hpp"

namespace perfvault::tau {

inline constexpr std::string_view group_separator = " | ";

/// Valid UTF-8, trimmed, with each run of blanks as one. Never empty.
std::string clean_name(std::string_view raw);

/// The names in "a => b => c". A flat name gives one.
std::vector<std::string_view> split_chain(std::string_view name);

/// The groups in "A | B" or "A|B".
std::vector<std::string_view> split_groups(std::string_view groups);
bool has_group(std::string_view groups, std::string_view group);

/// Whether a timer repeats cost that others hold: a sample, a parameter's share, or a chain through one.
bool is_overlay(std::string_view name, std::string_view groups);

/// The region or overlay that a clean name stands for, with its function, short name and source position.
Event describe_timer(std::string_view name, EventKind kind);

/// The unit and clock that a metric's name implies.
Metric describe_metric(std::string_view name);

/// The group that carries a format's own word on an event's activity through a PPK file.
std::string activity_group(Activity activity);
/// The starts of the groups that carry its module and its source file.
inline constexpr std::string_view module_group = "perfvault_module ";
inline constexpr std::string_view file_group = "perfvault_file ";

}  // namespace perfvault::tau
