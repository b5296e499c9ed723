// What SimGrid's containers and states mean.
#pragma once

#include "importers/paje/producer.hpp"

namespace perfvault::paje {

/// To move an actor or a rank, SimGrid ends its container and makes one of the same name on the new host.
/// This gives the first container all that happened in the later ones. Returns the number of moves.
std::size_t join_migrations(Contents& contents);

/// Leaves out the actors that run MPI ranks, and the virtual machines and tasks around actors.
void drop_repeating_lanes(const Contents& contents, std::vector<Lane>& lanes);

/// Nothing for a state that the rules of all formats can judge.
std::optional<Activity> simgrid_activity(const Type& type, std::string_view state);

}  // namespace perfvault::paje
