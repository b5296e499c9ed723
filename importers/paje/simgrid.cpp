#include "importers/paje/simgrid.hpp"

#include <algorithm>
#include <map>
#include <utility>

namespace perfvault::paje {
namespace {

/// An actor may move in the middle of a state, which then ends in the new container.
bool ends_an_earlier_state(const Stack& stack) {
  std::size_t depth = 0;
  for (const StateChange& change : stack.changes) {
    if (change.kind == Kind::push_state) {
      ++depth;
    } else if (change.kind != Kind::pop_state) {
      return false;
    } else if (depth-- == 0) {
      return true;
    }
  }
  return false;
}

/// Each level of a platform has types of its own, which number the same states apart.
Index value_in(Type& type, const Value& value) {
  const auto at =
      static_cast<Index>(std::ranges::find(type.values, value.name, &Value::name) - type.values.begin());
  if (at == type.values.size()) type.values.push_back(value);
  return at;
}

void take_over(Contents& contents, Index first, Index later) {
  Container& kept = contents.containers[first];
  Container& gone = contents.containers[later];
  for (const Index index : kept.stacks) {
    Stack& stack = contents.stacks[index];
    const auto next = std::ranges::find(gone.stacks, contents.types[stack.type].name, [&](Index one) {
      return contents.types[contents.stacks[one].type].name;
    });
    if (next == gone.stacks.end() || !ends_an_earlier_state(contents.stacks[*next])) {
      const double end = std::max(kept.destroyed_at.value_or(gone.created_at), stack.changes.back().time);
      stack.changes.push_back({.time = end, .kind = Kind::reset_state});
    }
    if (next == gone.stacks.end()) continue;
    const double last = stack.changes.back().time;
    for (StateChange change : std::exchange(contents.stacks[*next].changes, {})) {
      change.time = std::max(change.time, last);
      if (contents.stacks[*next].type != stack.type &&
          (change.kind == Kind::push_state || change.kind == Kind::set_state))
        change.value = value_in(contents.types[stack.type],
                                contents.types[contents.stacks[*next].type].values[change.value]);
      stack.changes.push_back(change);
    }
    gone.stacks.erase(next);
  }
  for (const Index index : std::exchange(gone.stacks, {})) {
    contents.stacks[index].container = first;
    kept.stacks.push_back(index);
  }
  kept.destroyed_at = gone.destroyed_at;
}

/// SMPI names a rank's actor by its number, or "instance#number". The trace adds "-pid".
bool is_named_like_a_rank(std::string_view actor) {
  return actor.find_first_not_of("0123456789-") == std::string_view::npos ||
         actor.find('#') != std::string_view::npos;
}

}  // namespace

std::size_t join_migrations(Contents& contents) {
  std::map<std::string_view, Index> firsts;
  std::size_t moves = 0;
  for (const Index index : contents.creation_order) {
    const Container& container = contents.containers[index];
    const std::string_view type = contents.types[container.type].name;
    if (type != "ACTOR" && type != "MSG_PROCESS" && type != "MPI") continue;
    Index& first = firsts.try_emplace(container.name, index).first->second;
    if (first != index && contents.containers[first].destroyed_at.value_or(never) <= container.created_at) {
      take_over(contents, first, index);
      ++moves;
    } else {
      first = index;
    }
  }
  return moves;
}

void drop_repeating_lanes(const Contents& contents, std::vector<Lane>& lanes) {
  const auto type_of = [&](const Lane& lane) -> std::string_view {
    return contents.types[contents.containers[lane.container].type].name;
  };
  const auto is_actor = [&](const Lane& lane) {
    return type_of(lane) == "ACTOR" || type_of(lane) == "MSG_PROCESS";
  };
  const auto ranks = std::ranges::count(lanes, std::string_view("MPI"), type_of);
  const auto actors = std::ranges::count_if(lanes, is_actor);
  if (ranks + actors == 0) return;
  std::erase_if(lanes, [&](const Lane& lane) {
    if (is_actor(lane))
      return ranks > 0 && (actors <= ranks || is_named_like_a_rank(contents.containers[lane.container].name));
    return type_of(lane) == "VM" || type_of(lane) == "MSG_VM" || type_of(lane) == "MSG_TASK";
  });
}

std::optional<Activity> simgrid_activity(const Type& type, std::string_view state) {
  if (state == "sleep" || state == "sleeping" || state == "suspend") return Activity::idle;
  if (state == "send" || state == "receive") return Activity::communication;
  // A replay names its MPI calls after whichever of its own functions makes them.
  const bool replayed = type.name == "MPI_STATE" && state != "computing" && !state.starts_with("MPI_") &&
                        !state.starts_with("PMPI_");
  return replayed ? std::optional(Activity::communication) : std::nullopt;
}

}  // namespace perfvault::paje
