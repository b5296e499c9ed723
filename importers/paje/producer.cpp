#include "importers/paje/producer.hpp"

#include <algorithm>
#include <map>
#include <tuple>
#include <utility>

#include "importers/paje/simgrid.hpp"
#include "schema/base/text.hpp"

namespace perfvault::paje {
namespace {

constexpr std::string_view digits = "0123456789";

struct RuntimeState {
  std::string_view alias;
  std::string_view name;
  Activity activity = Activity::overhead;
};

/// Any other state of a worker is a task. The aliases are those of StarPU 1.2 and later.
constexpr std::array starpu_states{
    RuntimeState{"I", "Idle", Activity::idle},
    RuntimeState{"Sl", "Sleeping", Activity::idle},
    RuntimeState{"Fi", "FetchingInput"},
    RuntimeState{"Po", "PushingOutput"},
    RuntimeState{"P", "Progressing"},
    RuntimeState{"U", "Unpartitioning"},
    RuntimeState{"B", "Overhead"},
    RuntimeState{"B", "Blocked"},
    RuntimeState{"Sc", "Scheduling"},
    RuntimeState{"C", "Callback"},
    RuntimeState{"In", "Initializing"},
    RuntimeState{"D", "Deinitializing"},
    RuntimeState{"H", "Hypervisor"},
    RuntimeState{"Ps", "Parallel sync"},
    RuntimeState{"Bu", "Building task"},
    RuntimeState{"Su", "Submitting task"},
    RuntimeState{"Su", "Submiting task"},  // as StarPU 1.2 spells it
    RuntimeState{"Th", "Throttling task submission"},
    RuntimeState{"MD", "Decoding task for MPI"},
    RuntimeState{"MPr", "Preparing task for MPI"},
    RuntimeState{"MPo", "Post-processing task for MPI"},
    RuntimeState{"W", "Waiting task", Activity::idle},
    RuntimeState{"WA", "Waiting all tasks", Activity::idle},
};

bool has_type(const Contents& contents, std::string_view name) {
  return std::ranges::find(contents.types, name, &Type::name) != contents.types.end();
}

/// 3 from "rank-3" and "rank-".
std::optional<std::int64_t> number_after(std::string_view text, std::string_view prefix) {
  if (!text.starts_with(prefix)) return std::nullopt;
  text.remove_prefix(prefix.size());
  return parse_integer(text.substr(0, text.find_first_not_of(digits)));
}

/// "1_" from StarPU's "1_CPU0"; empty without MPI.
std::string_view rank_prefix(std::string_view name) {
  const std::size_t end = name.find_first_not_of(digits);
  return end != std::string_view::npos && end > 0 && name[end] == '_' ? name.substr(0, end + 1) : "";
}

std::optional<std::int64_t> own_rank(const Container& container, Producer producer) {
  if (producer == Producer::starpu) return number_after(rank_prefix(container.alias), "");
  for (const std::string_view prefix : {"rank-", "rank ", "rank_", "rank", "p#"}) {
    if (const auto rank = number_after(lower_case(container.name), prefix)) return rank;
  }
  return std::nullopt;
}

const Stack* stack_of(const Contents& contents, Index container, std::string_view type_alias) {
  for (const Index stack : contents.containers[container].stacks) {
    if (contents.types[contents.stacks[stack].type].alias == type_alias) return &contents.stacks[stack];
  }
  return nullptr;
}

Thread starpu_worker(const Container& container) {
  const std::string_view kind = std::string_view(container.name).substr(rank_prefix(container.name).size());
  const std::string_view alias =
      std::string_view(container.alias).substr(rank_prefix(container.alias).size());
  return {.thread = number_after(alias, "w").value_or(-1),
          .kind = ThreadKind::worker,
          .device = valid_utf8(kind.substr(0, kind.find_first_of(digits)))};
}

std::vector<Lane> starpu_lanes(const Contents& contents) {
  std::vector<Lane> lanes;
  std::vector<bool> taken(contents.containers.size());  // a thread that drives several streams counts once
  for (const Index index : contents.creation_order) {
    const Container& container = contents.containers[index];
    if (contents.types[container.type].name != "Worker") continue;
    Lane lane{.thread = starpu_worker(container), .container = index};
    lane.states = stack_of(contents, index, "WS");
    if (lane.states == nullptr) lane.states = stack_of(contents, index, "S");  // StarPU 1.0
    if (!taken[container.parent]) lane.driver_states = stack_of(contents, container.parent, "S");
    taken[container.parent] = true;
    // In StarPU 1.1, and in 2015 for a worker that got no task, only the thread has states.
    if (lane.states == nullptr) lane.states = std::exchange(lane.driver_states, nullptr);
    lanes.push_back(std::move(lane));
  }
  return lanes;
}

std::vector<Lane> innermost_lanes(const Contents& contents) {
  std::vector<bool> states_below(contents.containers.size());
  for (auto index = contents.creation_order.rbegin(); index != contents.creation_order.rend(); ++index) {
    const Container& container = contents.containers[*index];
    if (states_below[*index] || !container.stacks.empty()) states_below[container.parent] = true;
  }
  // Of several state types in a container, the one that the whole trace uses most describes it.
  std::vector<std::size_t> use(contents.types.size());
  for (const Stack& stack : contents.stacks) use[stack.type] += stack.changes.size();
  const auto use_of = [&](Index stack) { return use[contents.stacks[stack].type]; };

  std::vector<Lane> lanes;
  for (const Index index : contents.creation_order) {
    const Container& container = contents.containers[index];
    if (container.stacks.empty() || states_below[index]) continue;
    const Container& parent = contents.containers[container.parent];
    const bool on_host = contents.types[parent.type].name == "HOST";
    lanes.push_back({.thread = {.thread = -1, .host = on_host ? valid_utf8(parent.name) : ""},
                     .container = index,
                     .states = &contents.stacks[std::ranges::max(container.stacks, {}, use_of)]});
  }
  return lanes;
}

Event starpu_region(const Value& value) {
  const auto* state = value.defined ? std::ranges::find(starpu_states, value.name, &RuntimeState::name)
                                    : std::ranges::find(starpu_states, value.alias, &RuntimeState::alias);
  if (state == starpu_states.end()) return {.name = value.name, .activity = Activity::working};
  return {.name = std::string(state->name), .activity = state->activity};
}

/// States named after their MPI function are left to the rules that every format shares.
std::optional<Activity> eztrace_activity(std::string_view name) {
  if (name == "Sending" || name == "Receiving" || name == "SendRecv") return Activity::communication;
  if (name.starts_with("Blocked") || name == "GOMP_Barrier" || name == "GOMP_TaskWait") return Activity::idle;
  if (name.starts_with("EZTrace ")) return Activity::overhead;
  return std::nullopt;
}

}  // namespace

Producer recognise_producer(const Contents& contents) {
  if (has_type(contents, "Memory Node") && has_type(contents, "Worker")) return Producer::starpu;
  if (std::ranges::find(contents.types, "ST_Thread", &Type::alias) != contents.types.end()) {
    return Producer::eztrace;
  }
  for (const std::string_view name : {"MPI_STATE", "ACTOR_STATE", "MSG_PROCESS_STATE", "HOST"}) {
    if (has_type(contents, name)) return Producer::simgrid;
  }
  return Producer::other;
}

std::string_view producer_name(Producer producer) {
  constexpr std::array<std::string_view, 4> names{"StarPU", "SimGrid", "EZTrace", "unknown"};
  return names.at(static_cast<std::size_t>(producer));
}

double time_units_per_second(Producer producer) {
  return producer == Producer::starpu || producer == Producer::eztrace ? 1000 : 1;
}

std::vector<std::int64_t> container_ranks(const Contents& contents, Producer producer) {
  std::vector<std::int64_t> ranks(contents.containers.size());
  for (const Index index : contents.creation_order) {
    const Container& container = contents.containers[index];
    ranks[index] = own_rank(container, producer).value_or(ranks[container.parent]);
  }
  return ranks;
}

std::vector<Lane> find_lanes(const Contents& contents, Producer producer) {
  std::vector<Lane> lanes = producer == Producer::starpu ? starpu_lanes(contents) : innermost_lanes(contents);
  if (producer == Producer::simgrid) drop_repeating_lanes(contents, lanes);
  const std::vector<std::int64_t> ranks = container_ranks(contents, producer);
  std::map<std::int64_t, std::int64_t> threads_of_rank;
  for (Lane& lane : lanes) {
    lane.thread.name = valid_utf8(contents.containers[lane.container].name);
    lane.thread.rank = ranks[lane.container];
    const std::int64_t position = threads_of_rank[lane.thread.rank]++;
    if (lane.thread.thread < 0) lane.thread.thread = position;
  }
  std::ranges::stable_sort(lanes, {},
                           [](const Lane& lane) { return std::tuple(lane.thread.rank, lane.thread.thread); });
  return lanes;
}

Event state_region(const Type& type, const Value& value, Producer producer) {
  if (producer == Producer::starpu) return starpu_region(value);
  Event region{.name = value.name};
  if (producer == Producer::eztrace) region.activity = eztrace_activity(value.name);
  if (producer == Producer::simgrid) region.activity = simgrid_activity(type, value.name);
  return region;
}

bool computes_between_states(const Type& type) {
  return type.name == "MPI_STATE" &&
         std::ranges::find(type.values, "computing", &Value::name) == type.values.end();
}

bool is_ready_queue(const Type& variable) {
  return variable.name == "Number of Ready Tasks" || variable.alias == "ntask";
}

}  // namespace perfvault::paje
