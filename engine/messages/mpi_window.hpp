// The part of a run between MPI_Init and MPI_Finalize, which the critical path and the replay cover.
#pragma once

#include "engine/messages/coverage.hpp"

namespace perfvault {

/// For each rank, the thread that calls MPI. Throws NotAvailable, naming the `result`, unless every
/// dependency between the ranks is known.
std::vector<ThreadIndex> mpi_threads(const MpiTrace& trace, const MessageCoverage& coverage,
                                     std::string_view result);

/// From the leave of MPI_Init to the enter of MPI_Finalize; lacking either, the thread's first enter or last
/// leave.
TimeSpan mpi_window(const MpiTrace& trace, const MpiCalls& calls);

}  // namespace perfvault
