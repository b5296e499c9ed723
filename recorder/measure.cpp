#include "recorder/measure.hpp"

#include <glib.h>

#include "recorder/proc_files.hpp"
#include "recorder/sampler/sampler.hpp"
#include "schema/base/dates.hpp"
#include "schema/rules/launcher_names.hpp"

namespace perfvault::recorder {
namespace {

void look_at_processes(pid_t command, Measured& measured) {
  std::size_t running = 0;
  for (const ProcessState& process : process_tree(command)) {
    if (measured.launcher.empty() && is_launcher(process.name)) measured.launcher = process.name;
    measured.saw_threads |= process.threads > 1;
    running += process.running && process.has_used_cpu;
  }
  measured.saw_threads |= running > 1;
}

void copy_figures(const Ending& ending, sampled::RankFile& rank) {
  rank.started_us = ending.started_us;
  rank.wall_ns = ending.wall_ns;
  rank.status = ending.status;
  rank.user_ns = nanoseconds(ending.usage.ru_utime);
  rank.system_ns = nanoseconds(ending.usage.ru_stime);
  rank.peak_bytes = static_cast<double>(ending.usage.ru_maxrss) * 1024;
  rank.page_faults = static_cast<double>(ending.usage.ru_minflt + ending.usage.ru_majflt);
}

}  // namespace

Measured measure(const MeasureOptions& options) {
  // Forked before PAPI starts: the child's peak memory begins at what this process holds.
  Child child(options.command, options.settings, options.tied);
  Measured measured{.rank = {.host = g_get_host_name(),
                             .cpus = allowed_cpus(child.id()),
                             .started_us = now_us(),
                             .frequency = static_cast<std::int64_t>(options.frequency),
                             .finished = false}};
  sampled::RankFile& rank = measured.rank;
  const auto save = [&] {
    if (options.save) options.save(rank);
  };
  const auto rescue = [&](sampled::Samples samples) {
    rank.wall_ns = 1e3 * static_cast<double>(now_us() - rank.started_us);
    rank.samples = std::move(samples);
    save();
  };
  std::optional<Sampler> sampler;
  if (options.frequency > 0)
    sampler.emplace(SamplerOptions{child.id(), options.frequency, options.ranks_on_node, rescue});
  const auto update = [&](const Ending& ending) {
    copy_figures(ending, rank);
    if (!sampler) return;
    rank.samples = sampler->samples(false);
    rank.problem = sampler->problem();
  };
  ProcessCounters counters(child.id(), options.counters);
  measured.counts = counters.counts();
  if (options.before_start) options.before_start(measured);

  measured.ending = child.run([&](const Ending& so_far) {
    if (so_far.interruption != 0 && options.save) {
      update(so_far);
      save();
    }
    if (!options.stop_at_launcher || !measured.launcher.empty()) return;
    look_at_processes(child.id(), measured);
    if (!measured.launcher.empty()) sampler.reset();
  });
  counters.stop();
  measured.counts = counters.counts();
  for (const Count& count : measured.counts) {
    if (count.value) rank.counts[count.name] = static_cast<double>(*count.value);
  }
  rank.finished = true;
  update(measured.ending);
  // Debug information can take seconds to read, and a launcher that ends a job waits for less.
  if (measured.ending.interruption != 0 || measured.ending.status != 0) save();
  if (sampler) rank.samples = sampler->samples(true);
  save();
  return measured;
}

}  // namespace perfvault::recorder
