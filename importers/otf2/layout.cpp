#include "importers/otf2/layout.hpp"

#include <otf2/otf2.h>

#include <algorithm>
#include <map>
#include <set>
#include <tuple>
#include <utility>

#include "schema/base/text.hpp"

namespace perfvault::otf2 {
namespace {

/// An accelerator's group belongs to the process that created it.
Id process_of(const Definitions& all, const Definitions::Location& location) {
  const auto& group = defined(all.location_groups, location.group, "location group");
  const bool has_creator =
      group.type == OTF2_LOCATION_GROUP_TYPE_ACCELERATOR && all.location_groups.contains(group.creator);
  return has_creator ? group.creator : location.group;
}

/// Only a node is a host. EZTrace's one tree node is the program, and would put all ranks on one host.
std::string host_of(const Definitions& all, Id process) {
  auto node = all.nodes.find(all.location_groups.at(process).node);
  for (int depth = 0; node != all.nodes.end() && depth < 64; ++depth) {
    const std::string class_name = lower_case(all.text(node->second.class_name));
    if (class_name == "node" || class_name == "host") return all.text(node->second.name);
    node = all.nodes.find(node->second.parent);
  }
  return {};
}

/// Score-P names a stream "CUDA[1:7]", after its device and its own number.
std::string device_of(const Definitions& all, const Definitions::Location& stream) {
  const std::string name = all.text(stream.name);
  const std::size_t open = name.find('['), colon = name.find(':');
  if (open < colon && colon != std::string::npos) return name.substr(open + 1, colon - open - 1);
  return all.text(all.location_groups.at(stream.group).name);
}

/// Returns the locations that MPI lists, which are their ranks' main threads.
std::set<Id> assign_ranks(const Definitions& all, Layout& layout) {
  std::map<Id, Rank> by_process;
  std::set<Id> listed;
  Rank next = 0;
  if (const auto world = all.locations_by_rank.find(OTF2_PARADIGM_MPI);
      world != all.locations_by_rank.end()) {
    for (const Id id : world->second) {
      const auto& location = defined(all.locations, id, "location");
      if (!listed.insert(id).second || location.type == OTF2_LOCATION_TYPE_METRIC)
        throw Damage(fmt::format("location {} cannot be MPI's rank {}", id, next));
      by_process.try_emplace(process_of(all, location), next);
      layout.ranks[id] = next++;
    }
  }
  std::set<Id> processes;
  for (const auto& [id, location] : all.locations) {
    if (location.type != OTF2_LOCATION_TYPE_METRIC) processes.insert(process_of(all, location));
  }
  for (const Id process : processes) {
    if (by_process.try_emplace(process, next).second) ++next;
  }
  if (next == 0) throw Error("it defines no thread; trace the run again");
  for (const auto& [id, location] : all.locations)
    layout.ranks.try_emplace(id, by_process[process_of(all, location)]);
  return listed;
}

}  // namespace

Layout lay_out(const Definitions& definitions) {
  Layout layout;
  const std::set<Id> listed = assign_ranks(definitions, layout);

  enum Order : std::uint8_t { main, cpu, gpu, metrics };
  std::vector<std::tuple<Rank, Order, Id>> sorted;
  for (const auto& [id, location] : definitions.locations) {
    const Order order = listed.contains(id)                                      ? main
                        : location.type == OTF2_LOCATION_TYPE_METRIC             ? metrics
                        : location.type == OTF2_LOCATION_TYPE_ACCELERATOR_STREAM ? gpu
                                                                                 : cpu;
    sorted.emplace_back(layout.ranks.at(id), order, id);
  }
  std::ranges::sort(sorted);

  bool has_workers = false;
  for (const auto& [rank, order, id] : sorted) {
    const auto index = static_cast<ThreadIndex>(layout.threads.size());
    layout.places.push_back({id, rank, order == metrics ? whole_trial : index});
    if (order == metrics) continue;
    if (rank == layout.main_threads.size()) layout.main_threads.push_back(index);
    const Definitions::Location& location = definitions.locations.at(id);
    Thread thread{.name = fmt::format("rank {}", rank),
                  .rank = rank,
                  .thread = index - layout.main_threads.back(),
                  .host = host_of(definitions, process_of(definitions, location))};
    if (order == gpu) {
      thread.kind = ThreadKind::gpu;
      thread.name += " " + definitions.text(location.name);
      thread.device = device_of(definitions, location);
    }
    has_workers = has_workers || (order == cpu && thread.thread > 0);
    layout.threads.push_back(std::move(thread));
  }
  for (Thread& thread : layout.threads) {
    if (has_workers && thread.kind == ThreadKind::cpu)
      thread.name += fmt::format(" thread {}", thread.thread);
  }
  return layout;
}

std::size_t Communicators::Entry::position_of(Rank rank) const {
  const auto found = positions.find(rank);
  if (found == positions.end()) throw Damage(fmt::format("rank {} is not a member of {}", rank, name));
  return found->second;
}

const Communicators::Entry& Communicators::find(Id id) {
  last_id_ = id;
  if (const auto found = by_id_.find(id); found != by_id_.end()) return *(last_ = &found->second);

  const auto& definition = defined(definitions_.communicators, id, "communicator");
  Entry entry{.index = static_cast<std::uint32_t>(size()), .name = definitions_.text(definition.name)};
  if (entry.name.empty()) entry.name = fmt::format("communicator {}", id);
  for (const Id group_id : definition.groups) {
    const auto& group = defined(definitions_.rank_groups, group_id, "group");
    entry.first_group = entry.members.size();
    entry.is_self = group.type == OTF2_GROUP_TYPE_COMM_SELF;
    entry.has_world_ranks = (group.flags & OTF2_GROUP_FLAG_GLOBAL_MEMBERS) != 0;
    if (entry.is_self) continue;
    const auto& locations = defined(definitions_.locations_by_rank, group.paradigm, "the world of paradigm");
    for (const Id member : group.members) {
      if (member >= locations.size())
        throw Damage(fmt::format("{} has a rank that the run lacks", entry.name));
      entry.members.push_back(defined(layout_.ranks, locations[member], "location"));
      if (!entry.positions.emplace(entry.members.back(), entry.members.size() - 1).second)
        throw Damage(fmt::format("{} has rank {} twice", entry.name, entry.members.back()));
    }
  }
  last_ = &by_id_.emplace(id, std::move(entry)).first->second;
  in_order_.push_back(last_);
  return *last_;
}

Rank Communicators::world_rank(const Entry& communicator, Rank own, std::uint64_t peer) const {
  if (communicator.is_self) return own;
  if (communicator.has_world_ranks && peer < layout_.rank_count()) return static_cast<Rank>(peer);
  std::size_t first = 0, end = communicator.members.size();
  if (communicator.first_group > 0)  // a peer is of the other group
    (communicator.position_of(own) < communicator.first_group ? first : end) = communicator.first_group;
  if (peer >= end - first) throw Damage(fmt::format("{} has no rank {}", communicator.name, peer));
  return communicator.members[first + peer];
}

std::vector<Communicator> Communicators::rows() const {
  std::vector<Communicator> rows;
  for (const Entry* entry : in_order_) {
    rows.push_back({.name = entry->name});
    for (const Rank rank : entry->members) rows.back().members.push_back(layout_.main_threads[rank]);
  }
  return rows;
}

}  // namespace perfvault::otf2
