#include "importers/otf2/definitions.hpp"

#include <otf2/otf2.h>

#include <array>
#include <cmath>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/otf2/library.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::otf2 {
namespace {

template <std::size_t count>
std::array<Id, count> take_ids(NumberReader& fields) {
  std::array<Id, count> ids{};
  for (Id& id : ids) id = fields.get();
  return ids;
}

std::vector<Id> take_array(NumberReader& fields) {
  std::vector<Id> ids;
  for (auto count = fields.get(); count > 0; --count) ids.push_back(fields.get());
  return ids;
}

void add_group(Definitions& all, NumberReader& fields) {
  const auto [id, type, paradigm, flags] = take_ids<4>(fields);
  std::vector<Id> members = take_array(fields);
  // EZTrace gives one id to a group of each type.
  if (type == OTF2_GROUP_TYPE_COMM_LOCATIONS) {
    all.locations_by_rank[paradigm] = std::move(members);
  } else if (type == OTF2_GROUP_TYPE_COMM_GROUP || type == OTF2_GROUP_TYPE_COMM_SELF) {
    all.rank_groups[id] = {type, paradigm, flags, std::move(members)};
  }
}

void add_definition(Definitions& all, Record kind, NumberReader& fields) {
  switch (kind) {
    case Record::anchor: {
      all.creator = valid_utf8(fields.get_text());
      const auto [major, minor, patch, chunk_size] = take_ids<4>(fields);
      all.event_chunk_size = chunk_size;
      all.version = fmt::format("{}.{}.{}", major, minor, patch);
      return;
    }
    case Record::clock_properties: {
      const auto [resolution, offset, length, realtime_ns] = take_ids<4>(fields);
      all.ticks_per_second = resolution;
      if (realtime_ns != OTF2_UNDEFINED_TIMESTAMP && realtime_ns != 0)
        all.started_us = static_cast<std::int64_t>(realtime_ns / 1000);
      return;
    }
    case Record::string: {
      const Id id = fields.get();
      all.strings[id] = valid_utf8(fields.get_text());
      return;
    }
    case Record::system_tree_node: {
      const auto [id, name, class_name, parent] = take_ids<4>(fields);
      all.nodes[id] = {name, class_name, parent};
      return;
    }
    case Record::location_group: {
      const auto [id, name, type, node, creator] = take_ids<5>(fields);
      all.location_groups[id] = {name, type, node, creator};
      return;
    }
    case Record::location: {
      const auto [id, name, type, events, group] = take_ids<5>(fields);
      all.locations[id] = {name, type, events, group};
      return limits::threads.check(all.locations.size());
    }
    case Record::region: {
      const auto [id, name, mangled, about, role, paradigm, flags, file, line, last] = take_ids<10>(fields);
      all.regions[id] = {name, role, file, line == OTF2_UNDEFINED_UINT32 ? 0 : line};
      return;
    }
    case Record::calling_context: {
      const auto [id, region, place, parent] = take_ids<4>(fields);
      all.calling_contexts[id] = {region, parent};
      return;
    }
    case Record::group:
      return add_group(all, fields);
    case Record::communicator: {
      const auto [id, name, group, parent, flags] = take_ids<5>(fields);
      all.communicators[id] = {name, {group}};
      return;
    }
    case Record::intercommunicator: {
      const auto [id, name, one, other, common, flags] = take_ids<6>(fields);
      all.communicators[id] = {name, {one, other}};
      return;
    }
    case Record::metric_member: {
      const auto [id, name, about, type, mode, value_type, base, exponent, unit] = take_ids<9>(fields);
      const double scale = std::pow(base == OTF2_BASE_BINARY ? 2.0 : 10.0,
                                    static_cast<double>(static_cast<std::int64_t>(exponent)));
      all.metric_members[id] = {name, about, mode, unit, scale};
      return;
    }
    case Record::metric_class: {
      const auto [id, occurrence] = take_ids<2>(fields);
      all.metric_classes[id] = {occurrence, take_array(fields)};
      return;
    }
    case Record::metric_instance: {
      const auto [id, metric_class, recorder, scope_type, scope] = take_ids<5>(fields);
      all.metric_instances[id] = metric_class;
      return;
    }
    default:
      throw Damage("the OTF2 library returns invalid data for it");
  }
}

}  // namespace

std::string Definitions::text(Id id) const {
  const auto found = strings.find(id);
  return found == strings.end() ? std::string() : found->second;
}

Definitions read_definitions(Archive& archive) {
  // A library without SIONlib would take such an anchor for damaged.
  constexpr std::size_t substrate_at = 28;
  if (archive.size(archive.anchor()) > substrate_at &&
      read_prefix(archive.path(archive.anchor())).find(char{OTF2_SUBSTRATE_SION}, substrate_at) ==
          substrate_at) {
    throw Error(
        "the trace lies in SIONlib's containers, which perfvault does not read; trace the run again with "
        "SCOREP_TRACING_USE_SION=false");
  }
  LibraryProcess library(archive.path(archive.anchor()), archive.size(archive.definitions()));
  Definitions all;
  const auto read_file = [&] {
    for (Record kind = library.next(); kind != Record::end; kind = library.next())
      add_definition(all, kind, library.fields());
  };
  reading(archive.anchor(), read_file);
  reading(archive.definitions(), [&] {
    archive.check_whole(archive.definitions());
    read_file();
    if (all.ticks_per_second == 0) throw Damage("it does not say how fast the clock ticks");
  });
  return all;
}

}  // namespace perfvault::otf2
