#include "importers/otf2/trace.hpp"

#include <algorithm>

#include "importers/common/input.hpp"
#include "importers/otf2/locations.hpp"
#include "importers/otf2/notes.hpp"
#include "importers/otf2/profiles.hpp"

namespace perfvault::otf2 {
namespace {

void add_metadata(const Recording& recording, const std::vector<Tick>& shifts, Trial& trial) {
  const Definitions& all = recording.definitions;
  if (!all.creator.empty()) trial.metadata.push_back({"producer", all.creator});
  if (!recording.command.empty()) trial.metadata.push_back({"command", recording.command});
  trial.metadata.push_back({"otf2_version", all.version});
  for (const ThreadIndex thread : recording.layout.main_threads) {
    const Tick ticks = thread == whole_trial ? 0 : recording.threads[thread].after_last_leave;
    const double seconds = static_cast<double>(ticks) / static_cast<double>(all.ticks_per_second);
    if (ticks > 0) trial.metadata.push_back({"after_last_leave_s", fmt::format("{}", seconds), thread});
  }
  if (std::ranges::max(shifts) == 0) return;
  for (Rank rank = 0; rank < shifts.size(); ++rank) {
    const double seconds = static_cast<double>(shifts[rank]) / static_cast<double>(all.ticks_per_second);
    trial.metadata.push_back(
        {"clock_shift_s", fmt::format("{}", seconds), recording.layout.main_threads[rank]});
  }
}

}  // namespace

Trial read_archive(const std::string& anchor_path, const std::vector<std::string>& profiles,
                   Progress* progress) {
  Archive archive(anchor_path);
  const Definitions definitions = read_definitions(archive);
  Layout layout;
  reading(archive.definitions(), [&] { layout = lay_out(definitions); });

  Trial trial{.format = "otf2", .started_us = definitions.started_us, .threads = layout.threads};
  Recording recording(definitions, layout, trial);
  read_locations(archive, recording, progress);
  if (trial.calls.empty()) throw Error("no thread of the trace enters a region; check the tracer's filter");
  trial.content_hash = archive.hash();
  for (const std::string& path : profiles) add_profile(path, recording.builder);
  recording.builder.finish();

  const Dependencies dependencies(recording.collectives, recording.communicators);
  const ClockShifts shifts = recording.has_clock_offsets
                                 ? ClockShifts{.by_rank = std::vector<Tick>(layout.rank_count())}
                                 : find_clock_shifts(layout, recording.messages, dependencies);
  const MessageCounts counts = write_blocks(recording, shifts.by_rank, trial);

  add_metadata(recording, shifts.by_rank, trial);
  note_records(recording, trial);
  note_messages(recording.oddities, counts, dependencies.ragged_instances(), trial);
  note_clocks(recording, shifts, counts, dependencies, trial);
  return trial;
}

}  // namespace perfvault::otf2
