// What an attribute's name says of its values.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace perfvault::caliper {

enum class Role : std::uint8_t {
  none,
  // Where a record was measured.
  path,
  stack,
  rank,
  thread,
  kernel,
  gpu_activity,
  channel,
  // What was measured.
  time,
  gpu_time,
  calls,
  snapshots,
  count,
  over_ranks,  // a minimum, mean or maximum of one of those, or the number of ranks in the mean
  level,       // a number that does not add up
};

struct Attribute {
  std::string name;
  std::string alias;
  std::string unit;
  bool is_hidden = false;
  bool is_nested = false;

  // `interpret` sets the rest.
  Role role = Role::none;
  std::string base;  // "time.duration" of "sum#inclusive#sum#time.duration"
  bool is_inclusive = false;

  bool is_measured() const { return role >= Role::time && role != Role::level; }
};

void interpret(Attribute& attribute);

/// The attribute behind a heading of json-split, which has the alias in its place.
std::string name_behind_alias(std::string_view heading);

/// Of a time, if its unit or its name tells.
std::optional<double> ticks_per_second(const Attribute& attribute);

}  // namespace perfvault::caliper
