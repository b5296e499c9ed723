#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>

#include "examples/simulate/noise.hpp"
#include "examples/simulate/simulation.hpp"
#include "importers/tau/profile_builder.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/error.hpp"

namespace perfvault::simulation {
namespace {

constexpr double steps = 2000;
constexpr double iterations = 25 * steps;
constexpr double cycles_per_us = 2400;
constexpr std::size_t ranks_per_host = 16;
constexpr std::int64_t hour_us = 3'600'000'000;

enum Call : std::uint8_t {
  program,
  init,
  read_mesh,
  broadcast,
  time_step,
  advect,
  equation_of_state,
  sea_ice,
  exchange_halos,
  send,
  wait_all,
  solve_pressure,
  apply_stencil,
  dot_product,
  all_reduce,
  write_output,
  gather,
  finalize,
  call_count
};

struct Routine {
  std::string_view name;
  Call caller;
  double calls;
  double instructions_per_cycle;
};

/// In the order of `Call`, callers first.
constexpr std::array<Routine, call_count> routines{{
    {"int main(int, char **) [{main.cpp} {21,1}-{88,1}]", program, 1, 0.9},
    {"MPI_Init()", program, 1, 0.4},
    {"Mesh read_mesh(const char *) [{mesh.cpp} {40,1}-{131,1}]", program, 1, 0.7},
    {"MPI_Bcast()", read_mesh, 12, 1.1},
    {"void time_step(State &) [{step.cpp} {17,1}-{64,1}]", program, steps, 1.0},
    {"void advect(State &, double) [{advect.cpp} {55,1}-{203,1}]", time_step, steps, 2.3},
    {"void equation_of_state(State &) [{density.cpp} {12,1}-{77,1}]", time_step, steps, 2.9},
    {"void sea_ice(State &, double) [{ice.cpp} {90,1}-{312,1}]", time_step, steps, 1.4},
    {"void exchange_halos(Field &) [{halo.cpp} {28,1}-{96,1}]", time_step, 4 * steps, 0.8},
    {"MPI_Isend()", exchange_halos, 16 * steps, 0.6},
    {"MPI_Waitall()", exchange_halos, 4 * steps, 1.1},
    {"int solve_pressure(State &) [{solver.cpp} {102,1}-{188,1}]", time_step, steps, 1.2},
    {"void apply_stencil(const Field &, Field &) [{solver.cpp} {31,1}-{69,1}]", solve_pressure, iterations,
     0.6},
    {"double dot_product(const Field &, const Field &) [{solver.cpp} {72,1}-{99,1}]", solve_pressure,
     2 * iterations, 0.9},
    {"MPI_Allreduce()", dot_product, 2 * iterations, 1.1},
    {"void write_output(const State &) [{output.cpp} {33,1}-{120,1}]", program, 20, 0.5},
    {"MPI_Gather()", write_output, 20, 1.1},
    {"MPI_Finalize()", program, 1, 0.4},
}};

using Costs = std::array<double, call_count>;

/// Exclusive seconds on one rank, before it waits for the others.
Costs own_seconds(const Run& run, std::size_t rank) {
  const double ranks = run.ranks;
  const double levels = std::countr_zero(std::bit_ceil(static_cast<unsigned>(run.ranks)));
  // Ranks are bands of latitude, and ice lies near the poles. The weights' mean tends to 1.
  const double latitude = (2 * static_cast<double>(rank) + 1) / ranks - 1;
  const double ice = (0.4 + 1.8 * latitude * latitude) / (1 - 0.6 / (ranks * ranks));
  const double halo = run.ranks == 1 ? 0 : 1 / std::sqrt(ranks);

  Costs seconds{};
  seconds[program] = 0.02;
  seconds[init] = 0.25 + 0.002 * ranks;
  seconds[read_mesh] = rank == 0 ? 2.4 : 0.05;
  seconds[broadcast] = 0.02 * levels;
  seconds[time_step] = 0.04;
  seconds[advect] = 620 / ranks;
  seconds[equation_of_state] = 170 / ranks;
  seconds[sea_ice] = 260 * ice / ranks;
  seconds[exchange_halos] = 4 * halo;
  seconds[send] = 0.8 * halo;
  seconds[wait_all] = 3 * halo;
  seconds[solve_pressure] = 40 / ranks;
  seconds[apply_stencil] = 560 * (1 + run.solver_slowdown) / ranks;
  seconds[dot_product] = 90 / ranks;
  seconds[all_reduce] = 0.3 * levels + 0.02 * (ranks - 1);
  seconds[write_output] = rank == 0 ? 1.6 : 0.03;
  seconds[gather] = 0.003 * (ranks - 1);
  seconds[finalize] = 0.03;

  const double speed = jitter(run.noise, run.seed, whole_trial, 0);
  for (std::size_t call = 0; call < call_count; ++call)
    seconds[call] *= speed * jitter(run.noise, run.seed, rank, call);
  return seconds;
}

/// Each rank waits in `waiting` until the slowest has done the calls from `first` up to it.
void synchronise(std::vector<Costs>& ranks, Call first, Call waiting) {
  const auto busy = [&](const Costs& seconds) {
    double sum = 0;
    for (std::size_t call = first; call <= waiting; ++call) sum += seconds[call];
    return sum;
  };
  double slowest = 0;
  for (const Costs& seconds : ranks) slowest = std::max(slowest, busy(seconds));
  for (Costs& seconds : ranks) seconds[waiting] += slowest - busy(seconds);
}

class OceanProfile {
 public:
  explicit OceanProfile(const Run& run) : run_(run) {
    builder_.metric("TIME");
    if (run.counters) {
      builder_.metric("PAPI_TOT_CYC");
      builder_.metric("PAPI_TOT_INS");
    }
    define_timers();
    describe_run();
  }

  void add_rank(std::size_t rank, const Costs& seconds) {
    const ThreadIndex thread = builder_.thread({.node = static_cast<std::int64_t>(rank)});
    builder_.add_metadata({"Hostname", fmt::format("node{:03}", rank / ranks_per_host + 1), thread});
    add_calls(thread);
    for (MetricIndex metric = 0; metric < (run_.counters ? 3U : 1U); ++metric)
      add_values(thread, metric, seconds);
    const double bytes = std::round(2e6 / std::sqrt(run_.ranks));
    const double sends = routines[send].calls;
    builder_.add_counter_cell(
        builder_.counter("Message size sent to all nodes"),
        {thread, static_cast<std::int64_t>(sends), bytes, bytes, bytes, sends * bytes * bytes});
  }

  Trial finish() { return builder_.finish({}); }

 private:
  void define_timers() {
    std::array<std::string, call_count> chains;
    for (std::size_t call = 0; call < call_count; ++call) {
      const Routine& routine = routines[call];
      regions_[call] = builder_.timer(routine.name, routine.name.starts_with("MPI_") ? "MPI" : "TAU_USER");
      chains[call] = (call == program ? "" : chains[routine.caller] + " => ") + std::string(routine.name);
      if (call != program) paths_[call] = builder_.timer(chains[call], "TAU_CALLPATH");
    }
    for (int i = 0; i < run_.small_routines; ++i) {
      small_routines_.push_back(builder_.timer(
          fmt::format(
              "void tracer_{0}(State &, const Field &, double) [{{tracers.cpp}} {{{0}0,1}}-{{{0}9,1}}]",
              i + 1),
          "TAU_USER"));
    }
  }

  void describe_run() {
    builder_.add_metadata({"Simulated", "made by perfvault-simulate; nothing was measured"});
    builder_.add_metadata({"Executable", "ocean"});
    builder_.add_metadata({"Starting Timestamp", std::to_string(run_.started_us)});
    builder_.add_metadata({"UTC Time", iso_date(run_.started_us)});
    builder_.add_metadata({"Time steps", fmt::format("{:.0f}", steps)});
    for (const Metadata& item : run_.metadata) builder_.add_metadata(item);
  }

  void add_calls(ThreadIndex thread) {
    Costs made{};
    made[time_step] = steps * static_cast<double>(small_routines_.size());
    for (const EventIndex routine : small_routines_) builder_.add_calls(thread, routine, steps, 0);
    for (std::size_t call = call_count; call-- > 0;) {
      builder_.add_calls(thread, regions_[call], routines[call].calls, made[call]);
      if (call == program) break;
      builder_.add_calls(thread, paths_[call], routines[call].calls, made[call]);
      made[routines[call].caller] += routines[call].calls;
    }
  }

  void add_values(ThreadIndex thread, MetricIndex metric, const Costs& seconds) {
    const auto measure = [&](double time_s, Call call) {
      const std::array<double, 3> per_us{1, cycles_per_us,
                                         cycles_per_us * routines[call].instructions_per_cycle};
      return std::round(std::round(time_s * 1e6) * per_us[metric]);
    };
    Costs inclusive{};
    for (std::size_t i = 0; i < small_routines_.size(); ++i) {
      const double time_s = 20.0 / run_.ranks / static_cast<double>(i + 1);
      const double value = measure(time_s * jitter(run_.noise, run_.seed, thread, call_count + i), time_step);
      builder_.add_value(thread, small_routines_[i], metric, value, value);
      inclusive[time_step] += value;
    }
    for (std::size_t call = call_count; call-- > 0;) {
      const double exclusive = measure(seconds[call], static_cast<Call>(call));
      inclusive[call] += exclusive;
      builder_.add_value(thread, regions_[call], metric, exclusive, inclusive[call]);
      if (call == program) break;
      builder_.add_value(thread, paths_[call], metric, exclusive, inclusive[call]);
      inclusive[routines[call].caller] += inclusive[call];
    }
  }

  const Run& run_;
  tau::ProfileBuilder builder_{"tau-ppk"};
  std::array<EventIndex, call_count> regions_{};
  std::array<EventIndex, call_count> paths_{};
  std::vector<EventIndex> small_routines_;
};

}  // namespace

Trial simulate(const Run& run) {
  if (run.ranks < 1) throw UsageError("a run needs at least one rank");
  std::vector<Costs> seconds;
  for (int rank = 0; rank < run.ranks; ++rank) seconds.push_back(own_seconds(run, seconds.size()));
  synchronise(seconds, program, broadcast);
  synchronise(seconds, time_step, wait_all);
  synchronise(seconds, solve_pressure, all_reduce);
  synchronise(seconds, write_output, gather);

  OceanProfile profile(run);
  for (std::size_t rank = 0; rank < seconds.size(); ++rank) profile.add_rank(rank, seconds[rank]);
  return profile.finish();
}

std::vector<Run> scaling_study(int most_ranks, std::uint64_t seed) {
  std::vector<Run> runs;
  const std::size_t digits = std::to_string(most_ranks).size();
  for (std::int64_t ranks = 1; ranks <= most_ranks; ranks *= 2) {
    Run run{.name = fmt::format("ranks-{:0{}}", ranks, digits),
            .ranks = static_cast<int>(ranks),
            .seed = mix(seed) + runs.size()};
    run.started_us += static_cast<std::int64_t>(runs.size()) * hour_us;
    runs.push_back(std::move(run));
  }
  return runs;
}

std::vector<Run> nightly_history(const History& history) {
  std::vector<Run> runs;
  const std::size_t digits = std::to_string(history.nights).size();
  for (int night = 1; night <= history.nights; ++night) {
    const std::uint64_t seed = mix(mix(history.seed) + runs.size());
    Run run{.name = fmt::format("night-{:0{}}", night, digits),
            .ranks = history.ranks,
            .seed = seed,
            .solver_slowdown = night >= history.first_slow_night ? history.solver_slowdown : 0,
            .metadata = {{"commit", fmt::format("{:07x}", seed >> 36)}}};
    run.started_us += (24 * std::int64_t{night} - 8) * hour_us;
    runs.push_back(std::move(run));
  }
  return runs;
}

}  // namespace perfvault::simulation
