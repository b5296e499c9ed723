// An archive's global definitions, as written. Ids may be sparse, and may be used before they are defined.
#pragma once

#include <fmt/core.h>

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "importers/otf2/archive.hpp"

namespace perfvault::otf2 {

using Id = std::uint64_t;
/// A time on the trace's clock, from 0 to `tick_limit`.
using Tick = std::int64_t;
inline constexpr Tick tick_limit = Tick{1} << 62;

struct Definitions {
  struct Node {
    Id name, class_name, parent;
  };
  struct LocationGroup {
    Id name, type, node, creator;
  };
  struct Location {
    Id name, type, events, group;
  };
  struct Region {
    Id name, role, file, line;
  };
  struct CallingContext {
    Id region, parent;
  };
  struct Group {
    Id type, paradigm, flags;
    std::vector<Id> members;
  };
  struct Communicator {
    Id name;
    std::vector<Id> groups;  // two for an intercommunicator
  };
  struct MetricMember {
    Id name, description, mode, unit;
    double scale;
  };
  struct MetricClass {
    Id occurrence;
    std::vector<Id> members;
  };

  std::string creator, version;
  std::uint64_t event_chunk_size = 0;
  std::uint64_t ticks_per_second = 0;
  std::optional<std::int64_t> started_us;

  std::unordered_map<Id, std::string> strings;
  std::map<Id, Node> nodes;
  std::map<Id, LocationGroup> location_groups;
  std::map<Id, Location> locations;
  std::unordered_map<Id, Region> regions;
  std::unordered_map<Id, CallingContext> calling_contexts;
  std::map<Id, Group> rank_groups;                  // which index the next, for their paradigm
  std::map<Id, std::vector<Id>> locations_by_rank;  // by paradigm
  std::map<Id, Communicator> communicators;
  std::map<Id, MetricMember> metric_members;
  std::map<Id, MetricClass> metric_classes;
  std::map<Id, Id> metric_instances;  // and their classes

  /// Empty if there is none of this id.
  std::string text(Id id) const;
};

Definitions read_definitions(Archive& archive);

/// Throws Damage if there is none of this id.
template <class Map>
auto& defined(Map& all, Id id, std::string_view what) {
  const auto found = all.find(id);
  if (found == all.end()) throw Damage(fmt::format("{} {} is not defined", what, id));
  return found->second;
}

}  // namespace perfvault::otf2
