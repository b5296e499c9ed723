#pragma once

#include <string>
#include <string_view>

namespace perfvault {

/// "allreduce" for MPI_Allreduce, PMPI_Allreduce or mpi_allreduce_. Empty for what is no function of the
/// MPI standard: applications have routines of their own whose names start with mpi_.
std::string mpi_function(std::string_view short_name);

}  // namespace perfvault
