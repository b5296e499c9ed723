#include "importers/paje/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <map>
#include <set>

#include "importers/common/cursor.hpp"
#include "importers/paje/links.hpp"
#include "importers/paje/simgrid.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/trace_writer.hpp"

namespace perfvault {
namespace paje {
namespace {

/// FxT has no magic number. It opens with a big-endian code for the processor; at byte 12 stand the type
/// and size of its first block, and the output of uname soon follows.
bool is_fxt(const Source& source) {
  const std::string_view bytes = source.prefix;
  if (base_name(source.path).starts_with("prof_file_") && bytes.find('\0') != std::string_view::npos)
    return true;
  if (bytes.size() < 28) return false;
  const LittleEndianCursor header(bytes);
  return BigEndianCursor(bytes).field<std::uint32_t>(0) <= 255 && header.field<std::uint64_t>(12) == 1 &&
         header.field<std::uint64_t>(20) < 65536 &&
         bytes.substr(0, 4096).find("Linux ") != std::string_view::npos;
}

TimeScale time_scale(const Contents& contents, Producer producer, const ImportOptions& options) {
  TimeScale scale{time_units_per_second(producer)};
  if (options.seconds_per_time_unit) {
    const double per_second = 1 / *options.seconds_per_time_unit;  // 1 / 1e-9 is just short of 1e9
    const bool whole = std::abs(per_second - std::round(per_second)) < 1e-12 * per_second;
    scale.units_per_second = whole ? std::round(per_second) : per_second;
  }
  if (!(scale.exact_ns(contents.end - contents.start) < 4e18)) {
    throw Error(
        fmt::format("its times run from {} to {}, which is over a century; give their unit with --time-unit",
                    contents.start, contents.end));
  }
  return scale;
}

/// Returns how many of the values are not finite.
std::size_t write_gauge(const Variable& variable, TimeScale scale, GaugeWriter writer) {
  std::size_t not_finite = 0;
  double value = 0;
  const std::vector<VariableChange>& changes = variable.changes;
  for (std::size_t index = 0; index < changes.size(); ++index) {
    value = changes[index].relative ? value + changes[index].amount : changes[index].amount;
    const std::int64_t time_ns = scale.ns(changes[index].time);
    if (index + 1 < changes.size() && scale.ns(changes[index + 1].time) == time_ns) continue;
    if (!std::isfinite(value)) ++not_finite;
    writer.add(time_ns, std::isfinite(value) ? value + 0.0 : unknown);  // the sum turns -0 into 0
  }
  writer.finish();
  return not_finite;
}

struct Gauges {
  std::vector<Gauge> list;
  std::vector<Note> notes;
};

Gauges write_gauges(const Contents& contents, Producer producer, const std::vector<Lane>& lanes,
                    TimeScale scale, BlockSpool& blocks) {
  Gauges gauges;
  const std::vector<std::int64_t> ranks = container_ranks(contents, producer);
  std::vector<ThreadIndex> threads(contents.containers.size(), whole_trial);
  for (ThreadIndex thread = 0; thread < lanes.size(); ++thread) threads[lanes[thread].container] = thread;

  std::size_t not_finite = 0;
  std::set<std::int64_t> ranks_with_queue;
  for (const Variable& variable : contents.variables) {
    const Type& type = contents.types[variable.type];
    const bool is_queue = producer == Producer::starpu && is_ready_queue(type);
    if (is_queue && variable.changes.size() == 1) continue;  // just the initial 0: its length is unknown
    not_finite += write_gauge(variable, scale, GaugeWriter(blocks, gauges.list.size()));
    gauges.list.push_back(
        {.name = valid_utf8(type.name),
         .owner = valid_utf8(contents.containers[variable.container].name),
         .thread = threads[variable.container],
         .rank = ranks[variable.container],
         .ready_tasks = is_queue && ranks_with_queue.insert(ranks[variable.container]).second});
  }
  if (not_finite > 0) {
    gauges.notes.push_back(
        {Severity::info, fmt::format("Stored as unknown: {} of variables, written as NaN or "
                                     "infinite.",
                                     counted(not_finite, "value"))});
  }
  if (producer == Producer::starpu && ranks_with_queue.empty()) {
    gauges.notes.push_back(
        {Severity::info,
         "The trace has no updates of the ready queue; starpu_fxt_tool leaves them out when "
         "given -no-counter."});
  }
  return gauges;
}

void note_what_is_not_stored(const Contents& contents, const std::vector<Lane>& lanes, std::size_t links,
                             Trial& trial) {
  std::set<const Stack*> stored;
  for (const Lane& lane : lanes) stored.insert({lane.states, lane.driver_states});
  std::map<std::string, std::size_t> by_type;
  std::size_t homeless = 0;
  for (const Stack& stack : contents.stacks) {
    if (stored.contains(&stack) || stack.changes.empty()) continue;
    const bool created = contents.containers[stack.container].created;
    (created ? by_type[contents.types[stack.type].name] : homeless) += stack.changes.size();
  }

  std::vector<std::string> parts;
  if (links > 0) parts.push_back(counted(links, "link"));
  if (contents.instants > 0) parts.push_back(counted(contents.instants, "instant event"));
  if (contents.other_records > 0)
    parts.push_back(counted(contents.other_records, "record") + " of unknown kinds");
  for (const auto& [type, count] : by_type) {
    parts.push_back(fmt::format("{} of \"{}\"", counted(count, "change"), valid_utf8(type)));
  }
  if (!parts.empty()) trial.notes.push_back({Severity::info, "Not stored: " + join(parts, ", ") + "."});
  if (homeless > 0) {
    trial.notes.push_back(
        {Severity::warning, fmt::format("Skipped {} in containers that the trace never creates.",
                                        counted(homeless, "state change"))});
  }
}

void note_damage(const Contents& contents, Trial& trial) {
  if (contents.cut_off) {
    trial.notes.push_back(
        {Severity::warning,
         fmt::format("The trace is cut off after line {}, its last whole line (one that ends in "
                     "a newline); states still open end at its latest time.",
                     contents.lines)});
  }
  if (contents.renamed_value) {
    trial.notes.push_back(
        {Severity::warning, fmt::format("The trace gives the alias \"{}\" to two states, so both count as "
                                        "the later one; in StarPU, rename that task.",
                                        valid_utf8(*contents.renamed_value))});
  }
  if (contents.overlong_lines > 0) {
    trial.notes.push_back(
        {Severity::warning, fmt::format("Ignored the fields beyond the declared ones on {}.",
                                        counted(contents.overlong_lines, "line"))});
  }
}

bool claim(Source& source) {
  return !source.is_folder && (starts_with_definition(source.prefix) || is_fxt(source));
}

Trial read(const Source& source, const ImportOptions& options) {
  if (!starts_with_definition(source.prefix) && is_fxt(source)) {
    throw Error(
        "this is a binary FxT trace; convert it with the StarPU that recorded it, by `starpu_fxt_tool -i "
        "FILE` (one -i for each MPI rank), and import the paje.trace that this writes");
  }
  Contents contents = read_contents(source.path, options.progress);
  const Producer producer = recognise_producer(contents);
  const std::size_t moves = producer == Producer::simgrid ? join_migrations(contents) : 0;
  const std::vector<Lane> lanes = find_lanes(contents, producer);
  const bool has_states = std::ranges::any_of(lanes, [](const Lane& lane) { return lane.states != nullptr; });
  const std::string_view remedy = producer == Producer::simgrid && !contents.cut_off
                                      ? "run it with --cfg=tracing/actor:yes, or tracing/smpi:yes for MPI"
                                      : "trace the run again";
  if (!has_states && (contents.cut_off || contents.variables.empty() || producer == Producer::starpu)) {
    throw Error(fmt::format("the Paje trace {} no states of any worker or thread in its {}; {}",
                            contents.cut_off ? "is cut off, with" : "has",
                            counted(contents.lines, "whole line"), remedy));
  }
  const TimeScale scale = time_scale(contents, producer, options);

  Trial trial{.format = "paje", .content_hash = contents.hash, .importer_version = 3};
  for (const Lane& lane : lanes) trial.threads.push_back(lane.thread);
  trial.metadata = {{"producer", std::string(producer_name(producer))},
                    {"time_unit_s", fmt::format("{}", 1 / scale.units_per_second)}};
  note_damage(contents, trial);
  if (producer == Producer::other && !options.seconds_per_time_unit) {
    trial.notes.push_back({Severity::info,
                           "The trace's producer is unknown, so its times are taken as seconds; --time-unit "
                           "gives another unit."});
  }
  if (moves > 0) {
    trial.notes.push_back(
        {Severity::info, fmt::format("The trace has {} to another host; a thread keeps its first one.",
                                     counted(moves, "move"))});
  }
  std::size_t links_left_out = contents.arrows.size();
  Gauges gauges;
  side_by_side(
      [&] {
        if (!has_states) return;
        const auto calls = replay_lanes(contents, producer, lanes, scale, trial);
        links_left_out = write_links(contents, producer, lanes, calls, scale, trial);
      },
      [&, &blocks = *trial.blocks] { gauges = write_gauges(contents, producer, lanes, scale, blocks); });
  if (!has_states) {
    trial.notes.push_back(
        {Severity::warning,
         fmt::format("The trace has only variables, which are stored as gauges, so there is no "
                     "profile or timeline; {}.",
                     producer == Producer::simgrid ? remedy : "those need states")});
  }
  trial.gauges = std::move(gauges.list);
  trial.notes.insert(trial.notes.end(), gauges.notes.begin(), gauges.notes.end());
  note_what_is_not_stored(contents, lanes, links_left_out + contents.links_to_nowhere, trial);
  write_trace_span(*trial.blocks, scale.ns(contents.start), scale.ns(contents.end));
  write_ready_totals(trial);
  return trial;
}

}  // namespace
}  // namespace paje

const Importer paje_importer{"Paje traces (StarPU, SimGrid, EZTrace)", paje::claim, paje::read};

}  // namespace perfvault
