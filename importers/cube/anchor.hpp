// The definitions in a Cube file's anchor.xml.
#pragma once

#include <map>

#include "schema/model.hpp"

namespace perfvault::cube {

inline constexpr std::size_t no_parent = SIZE_MAX;

struct MetricDefinition {
  std::string id, type, name, value_type, unit, description;
  std::size_t parent = no_parent;
};

struct RegionDefinition {
  std::string name, file;
  std::int64_t line = 0;
};

struct CallNode {
  std::int64_t region = 0;
  std::size_t parent = no_parent;
};

/// A process, or the holder of an accelerator's streams or of a node's counters.
struct LocationGroup {
  std::string name, type, host;
  std::string creator;  // the name of the process that an accelerator's context belongs to
  std::int64_t rank = 0;
};

struct Location {
  std::int64_t column = 0;
  std::size_t group = 0;
  std::string name, type;
  std::int64_t rank = 0;
};

/// Each list is in the document's order.
struct Anchor {
  std::vector<Metadata> attributes;
  std::vector<MetricDefinition> metrics;
  std::map<std::int64_t, RegionDefinition> regions;
  std::vector<CallNode> nodes;
  std::vector<LocationGroup> groups;
  std::vector<Location> locations;
};

/// The member may be gzipped.
Anchor read_anchor(std::string_view member);

}  // namespace perfvault::cube
