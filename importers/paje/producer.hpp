// What each program that writes Paje means by its containers and states.
#pragma once

#include "importers/paje/contents.hpp"
#include "schema/model.hpp"

namespace perfvault::paje {

enum class Producer : std::uint8_t { starpu, simgrid, eztrace, other };

Producer recognise_producer(const Contents& contents);
std::string_view producer_name(Producer producer);
double time_units_per_second(Producer producer);

/// A container that becomes a thread.
struct Lane {
  Thread thread;
  Index container = root;
  const Stack* states = nullptr;         // none for a worker that never started
  const Stack* driver_states = nullptr;  // of the CPU thread that drives a StarPU worker
};

/// StarPU's workers, or another producer's innermost containers that have states; by rank, then thread.
std::vector<Lane> find_lanes(const Contents& contents, Producer producer);

/// The rank of every container: its own, or its nearest ancestor's.
std::vector<std::int64_t> container_ranks(const Contents& contents, Producer producer);

/// The region that a state stands for.
Event state_region(const Type& type, const Value& value, Producer producer);

/// Whether a rank is computing while this stack is empty: SimGrid traces only MPI calls unless asked for
/// more.
bool computes_between_states(const Type& type);

bool is_ready_queue(const Type& variable);

}  // namespace perfvault::paje
