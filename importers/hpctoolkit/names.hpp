// What HPCToolkit says only through names.
#pragma once

#include <string>
#include <string_view>

#include "schema/model.hpp"

namespace perfvault::hpctoolkit {

/// The region for a stored name such as "PMPI_Wait [libmpi.so.40]" or "<omp idle>".
Event describe_procedure(std::string_view name);

/// "libc.so.6+0x3f2a0"
std::string address_name(std::string_view module, std::uint64_t offset);

/// The name itself, or nothing for a stand-in such as "<unknown file> [a.out]".
std::string_view known_file(std::string_view name);

/// The unit and clock for a name such as "CPUTIME (usec)".
Metric describe_metric(std::string_view name);

/// The order of a trial's metrics, which decides the default: clocks, GPUOP, CPU events, other GPU metrics.
bool comes_first(const Metric& one, const Metric& other);

}  // namespace perfvault::hpctoolkit
