// Builds and launches the programs that the recorder's tests and benchmark measure.
#pragma once

#include <algorithm>
#include <sstream>
#include <stdexcept>

#include "tests/support/rows.hpp"

namespace perfvault::testing {

using Words = std::vector<std::string>;

inline Words operator+(Words first, const Words& second) {
  first.insert(first.end(), second.begin(), second.end());
  return first;
}

inline bool is_installed(const std::string& program) {
  return run({.command = {"sh", "-c", "command -v \"$0\"", program}}).status == 0;
}

/// Compiles a file of tests/recorder/programs into `folder`, and returns the program's path.
inline std::string compile(const Scratch& folder, const Words& compiler, const std::string& file) {
  std::string program = folder.path(file.substr(0, file.find('.')));
  const Words arguments{"-O2", "-g", source_path("tests/recorder/programs/" + file), "-o", program};
  const Outcome outcome = run({.command = compiler + arguments, .folder = folder.folder()});
  if (outcome.status != 0) throw std::runtime_error("cannot compile " + file + ": " + outcome.err);
  return program;
}

/// One of Debian's two MPIs, which it installs side by side.
struct Mpi {
  std::string name;

  Words compiler() const { return {"mpicc." + name, "-DWITH_MPI"}; }
  Words launcher() const {
    if (name == "mpich") return {"mpirun.mpich", "-np", "2"};
    return {"mpirun.openmpi", "--allow-run-as-root", "--oversubscribe", "-np", "2"};
  }
  /// With what a user puts before the program to have it sampled.
  Words sampling_launcher() const {
    return name == "mpich" ? launcher() + Words{build_path("perfvault"), "wrap", "--"} : launcher();
  }
  bool is_available() const { return is_installed(compiler().front()) && is_installed(launcher().front()); }
};

/// The seconds of work that uneven.c prints, by rank or thread.
inline std::vector<double> own_clocks(const std::string& output) {
  std::vector<double> seconds;
  std::istringstream lines(output);
  std::size_t place = 0;
  for (double work = 0; lines >> place >> work;) {
    seconds.resize(std::max(seconds.size(), place + 1));
    seconds[place] = work;
  }
  return seconds;
}

inline double balance_of_two(const std::vector<double>& work) {
  return (work.at(0) + work.at(1)) / 2 / std::max(work.at(0), work.at(1));
}

/// Of the first trial's CPU time in MPI's libraries under the function `solve` or a stack that was cut off,
/// the share whose path holds MPI_Allreduce.
inline double share_reaching_mpi_call(const Vault& vault) {
  const std::string sql = R"(
    with recursive place(id, in_solve, in_mpi, in_call) as (
      select id, name = '<truncated>', 0, 0 from event where kind = 'path' and parent_id is null
      union all
      select e.id, in_solve or e.name = 'solve',
             in_mpi or ifnull(e.module like 'libmpi%' or e.module like 'libopen-pal%' or e.module like 'mca%'
                              or e.module like 'libuc%', 0),
             in_call or e.name like '%MPI_Allreduce'
      from place join event e on e.parent_id = place.id)
    select total(exclusive * in_call) / total(exclusive) as share
    from path_measurement join place on place.id = event_id
    where trial_id = 1 and metric = 'cpu_time' and in_solve and in_mpi)";
  return query(vault, sql).at(0).number("share");
}

}  // namespace perfvault::testing
