#include "importers/otf2/locations.hpp"

#include <otf2/otf2.h>

#include <algorithm>
#include <map>
#include <optional>
#include <unordered_map>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/otf2/metric_records.hpp"
#include "importers/otf2/mpi_records.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/mpi_functions.hpp"

namespace perfvault::otf2 {
namespace {

/// All the definitions of one name.
struct NamedRegion {
  std::string name;
  EventIndex event = no_event;  // from its first visit on
  bool is_mpi = false;
  bool sends_synchronously = false;
  std::optional<DeviceWork> on_a_stream;
  const Definitions::Region* definition = nullptr;
};

class Regions {
 public:
  explicit Regions(Recording& recording) : recording_(recording) {}

  NamedRegion& operator[](Id id) {
    Recent& recent = recent_[id % recent_.size()];
    if (recent.region == nullptr || recent.id != id) recent = {id, &find(id)};
    return *recent.region;
  }

  void make_event(NamedRegion& region) {
    TraceBuilder& builder = recording_.builder;
    Event event{.name = region.name, .line = static_cast<std::int64_t>(region.definition->line)};
    // Without a line it is no file: Score-P gives a family, such as "MPI", and EZTrace the program's name.
    if (event.line > 0) event.file = recording_.definitions.text(region.definition->file);
    region.event = builder.catalog().add(std::move(event));
    // Not by paradigm: Score-P gives MPI's to the root of the tree, and EZTrace to nothing.
    const std::string function = mpi_function(builder.trial().events[region.event].short_name);
    region.is_mpi = !function.empty();
    region.sends_synchronously = function == "ssend" || function == "issend";
    if (region.definition->role != OTF2_REGION_ROLE_ARTIFICIAL && region.name != "COMPUTE IDLE") {
      const bool copies = region.definition->role == OTF2_REGION_ROLE_DATA_TRANSFER;
      region.on_a_stream = copies ? DeviceWork::copy : DeviceWork::kernel;
    }
  }

 private:
  struct Recent {
    Id id = 0;
    NamedRegion* region = nullptr;
  };

  NamedRegion& find(Id id) {
    const Definitions::Region& definition = defined(recording_.definitions.regions, id, "region");
    const std::string& name = defined(recording_.definitions.strings, definition.name, "string");
    NamedRegion& region = by_name_[name];
    if (region.definition == nullptr) region = {.name = name, .definition = &definition};
    return region;
  }

  Recording& recording_;
  std::unordered_map<std::string_view, NamedRegion> by_name_;
  std::vector<Recent> recent_{4093};
};

/// A ThreadBuilder's records.
class TapedRecords {
 public:
  explicit TapedRecords(Recording::ThreadTapes& tapes) : tapes_(tapes) {}

  void add(Tick start, EventIndex path) { tapes_.records.add(step_from(last_, start), path + 1); }
  void finish(Tick end) {
    tapes_.end = end;
    tapes_.records.shrink();
    tapes_.device_work.shrink();
  }

 private:
  Recording::ThreadTapes& tapes_;
  Tick last_ = 0;
};

/// The records of a CPU thread or a GPU stream, but for its metrics.
class ThreadRecords {
 public:
  ThreadRecords(Recording& recording, Regions& regions, const Place& place)
      : recording_(recording),
        oddities_(recording.oddities),
        regions_(regions),
        tapes_(recording.threads[place.thread]),
        is_stream_(recording.layout.threads[place.thread].kind == ThreadKind::gpu),
        thread_(recording.builder, place.thread, TapedRecords(tapes_)),
        mpi_(recording, place) {}

  EventIndex running() const { return thread_.top(); }

  void read(Record kind, Tick time, NumberReader& fields) {
    switch (kind) {
      case Record::enter:
        return enter(time, regions_[fields.get()]);
      case Record::leave:
        return leave(time, regions_[fields.get()]);
      case Record::context_enter:
      case Record::context_leave:
      case Record::context_sample:
        return read_context(kind, time, fields);
      case Record::put:
      case Record::get:
      case Record::transfer_complete:
        return read_transfer(kind, time, fields);
      default:
        // A record outside any MPI region is a call of its own.
        if (call_depth_ == 0) mpi_.begin_call(time, thread_.top(), false);
        mpi_.read(kind, time, fields);
        if (call_depth_ == 0) mpi_.end_call(time);
    }
  }

  void finish(Tick end) {
    if (!has_contexts_) oddities_.left_open += open_.size();
    if (!open_.empty() && last_leave_) tapes_.after_last_leave = end - *last_leave_;
    if (first_mismatch_) oddities_.ticks_after_mismatch += static_cast<double>(end - *first_mismatch_);
    while (!open_.empty()) pop(end);
    mpi_.finish();
    thread_.finish(end);
  }

 private:
  struct Transfer {
    Tick start;
    EventIndex event;
    std::uint64_t bytes;
  };

  void enter(Tick time, NamedRegion& region) {
    if (region.event == no_event) regions_.make_event(region);
    const EventIndex path = thread_.enter(time, region.event);
    open_.push_back(&region);
    if (region.is_mpi && call_depth_ == 0) {
      call_depth_ = open_.size();
      mpi_.begin_call(time, path, region.sends_synchronously);
    }
    if (is_stream_ && region.on_a_stream && work_depth_ == 0) {
      work_depth_ = open_.size();
      work_start_ = time;
    }
  }

  void pop(Tick time) {
    if (open_.size() == call_depth_) {
      mpi_.end_call(time);
      call_depth_ = 0;
    }
    if (open_.size() == work_depth_) {
      const NamedRegion& work = *open_.back();
      tapes_.device_work.add(work_start_, time - work_start_, work.event,
                             work.on_a_stream.value_or(DeviceWork::kernel), 0);
      work_depth_ = 0;
    }
    open_.pop_back();
    last_leave_ = time;
    thread_.leave(time);
  }

  void leave(Tick time, const NamedRegion& region) {
    if (open_.empty()) {
      ++oddities_.leaves_of_nothing;
      return;
    }
    if (open_.back() != &region) {
      if (oddities_.mismatched_leaves++ == 0)
        oddities_.first_mismatch = fmt::format(R"("{}" while in "{}")", region.name, open_.back()->name);
      if (!first_mismatch_) first_mismatch_ = time;
    }
    pop(time);
  }

  /// With unwinding, each record gives the whole stack. It holds until the next record.
  void read_context(Record kind, Tick time, NumberReader& fields) {
    has_contexts_ = true;
    const auto& contexts = recording_.definitions.calling_contexts;
    std::vector<NamedRegion*> stack;
    for (Id id = fields.get(); id != OTF2_UNDEFINED_CALLING_CONTEXT;) {
      const Definitions::CallingContext& context = defined(contexts, id, "calling context");
      if (stack.size() == contexts.size()) throw Damage("a calling context is its own caller");
      stack.push_back(&regions_[context.region]);
      id = context.parent;
    }
    std::ranges::reverse(stack);
    if (kind != Record::context_leave) fields.get();  // how far the stack was unwound
    if (kind == Record::context_sample) {
      fields.get();  // what interrupted the thread
      ++oddities_.samples;
    }
    auto kept = static_cast<std::size_t>(std::ranges::mismatch(open_, stack).in1 - open_.begin());
    if (kind == Record::context_enter && kept == stack.size() && kept > 0) --kept;
    while (open_.size() > kept) pop(time);
    while (open_.size() < stack.size()) enter(time, *stack[open_.size()]);
    if (kind == Record::context_leave && !open_.empty()) pop(time);
  }

  /// Score-P writes a GPU's copies as one-sided transfers of its stream. They lie in no region, so their
  /// time is an overlay's.
  void read_transfer(Record kind, Tick time, NumberReader& fields) {
    TraceBuilder& builder = recording_.builder;
    const Id window = fields.get();
    if (kind == Record::transfer_complete) {
      const auto found = copies_.extract({window, fields.get()});
      if (found.empty()) return;
      const Transfer& copy = found.mapped();
      tapes_.device_work.add(copy.start, time - copy.start, copy.event, DeviceWork::copy, copy.bytes + 1);
      builder.count_call(copy.event);
      return builder.charge_time(copy.event, static_cast<double>(time - copy.start));
    }
    fields.get();  // the other side
    const std::uint64_t bytes = fields.get(), id = fields.get();
    if (!is_stream_) {
      ++oddities_.one_sided_transfers;
      return;
    }
    const char* name = kind == Record::get ? "copy to the device" : "copy from the device";
    copies_[{window, id}] = {time, builder.catalog().add({.kind = EventKind::overlay, .name = name}), bytes};
  }

  Recording& recording_;
  Oddities& oddities_;
  Regions& regions_;
  Recording::ThreadTapes& tapes_;
  bool is_stream_;
  ThreadBuilder<Tick, TapedRecords> thread_;
  MpiRecords mpi_;
  std::vector<NamedRegion*> open_;
  std::size_t call_depth_ = 0;  // of the outermost MPI region, from 1
  std::size_t work_depth_ = 0;  // likewise, of a stream's kernel
  Tick work_start_ = 0;
  std::map<std::pair<Id, Id>, Transfer> copies_;  // under way, by window and id
  std::optional<Tick> first_mismatch_, last_leave_;
  bool has_contexts_ = false;
};

void read_program(Recording& recording, NumberReader& fields) {
  std::string command = recording.definitions.text(fields.get());
  for (auto count = fields.get(); count > 0; --count) {
    command += " " + recording.definitions.text(fields.get());
    limits::line_bytes.check(command.size());
  }
  if (recording.command.empty()) recording.command = std::move(command);
}

/// Takes a record that only a note or the metadata tell of. False for any other.
bool read_aside(Recording& recording, Record kind, std::uint64_t time, NumberReader& fields) {
  Oddities& oddities = recording.oddities;
  switch (kind) {
    case Record::buffer_flush:
      ++oddities.buffer_flushes;
      oddities.flush_ticks += static_cast<double>(std::max(fields.get(), time) - time);
      return true;
    case Record::measurement_switch:
      if (fields.get() == OTF2_MEASUREMENT_OFF) ++oddities.pauses;
      return true;
    case Record::program_begin:
      read_program(recording, fields);
      return true;
    case Record::nonblocking_collective:
      ++oddities.nonblocking_collectives;
      return true;
    case Record::task_switch:
      ++oddities.task_switches;
      return true;
    case Record::unknown:
      ++oddities.unknown_records;
      return true;
    default:
      return kind == Record::other;
  }
}

/// Returns their number.
std::uint64_t read_events(LibraryProcess& library, Recording& recording, Regions& regions,
                          const Place& place) {
  NumberReader& fields = library.fields();
  MetricRecords metrics(recording, place);
  std::optional<ThreadRecords> thread;
  if (place.thread != whole_trial) thread.emplace(recording, regions, place);

  std::uint64_t records = 0, written = 0;
  Tick first = tick_limit, now = 0;
  for (Record kind = library.next(); kind != Record::end; kind = library.next()) {
    const std::uint64_t before = written;
    if (fields.get_after(written) >= static_cast<std::uint64_t>(tick_limit))
      throw Damage(fmt::format("record {} has the time {}", records + 1, written));
    if (written < before) ++recording.oddities.steps_back;
    now = std::max(now, static_cast<Tick>(written));
    if (records++ == 0) first = now;

    if (kind == Record::metric) {
      metrics.read(now, thread ? thread->running() : no_event, fields);
    } else if (kind >= Record::enter && kind <= Record::transfer_complete) {
      if (!thread)
        throw Damage(
            fmt::format("record {} is not a metric value, though its location is for metrics", records));
      thread->read(kind, now, fields);
    } else if (!read_aside(recording, kind, written, fields)) {
      throw Damage("the OTF2 library returns invalid data for it");
    }
  }
  if (thread) thread->finish(now);
  metrics.finish();
  for (Recording::Span* span : {&recording.span, &recording.spans[place.rank]})
    *span = {std::min(span->first, first), std::max(span->last, now)};

  const std::uint64_t declared = recording.definitions.locations.at(place.location).events;
  if (declared > records && declared != OTF2_UNDEFINED_UINT64)
    recording.oddities.missing_records += declared - records;
  return records;
}

/// A writer may leave out the definitions of all locations. Score-P never does, and without them its events
/// would read with wrong regions and times.
std::vector<LocationFiles> find_files(const Archive& archive, Recording& recording) {
  const Definitions& all = recording.definitions;
  const bool has_definitions = all.creator.starts_with("Score-P") ||
                               std::ranges::any_of(recording.layout.places, [&](const Place& place) {
                                 return archive.has(archive.definitions_of(place.location));
                               });
  if (!has_definitions) {
    recording.builder.trial().notes.push_back(
        {Severity::warning,
         "No location has a .def file beside its .evt. If the tracer wrote them, regions and times are wrong "
         "without them: copy the whole trace, and import it again."});
  }
  std::vector<LocationFiles> files;
  for (const Place& place : recording.layout.places) {
    LocationFiles& location = files.emplace_back(LocationFiles{place.location});
    if (all.locations.at(location.id).events == 0 && !archive.has(archive.events_of(location.id))) continue;
    location.event_bytes = archive.size(archive.events_of(location.id));
    if (has_definitions) location.definition_bytes = archive.size(archive.definitions_of(location.id));
  }
  return files;
}

}  // namespace

void read_locations(Archive& archive, Recording& recording, Progress* progress) {
  const std::vector<Place>& places = recording.layout.places;
  const std::vector<LocationFiles> files = find_files(archive, recording);
  for (const LocationFiles& location : files) {
    if (progress != nullptr) progress->total += location.event_bytes;
  }
  LibraryProcess library(archive.path(archive.anchor()), files);
  Regions regions(recording);
  for (std::size_t at = 0; at < places.size(); ++at) {
    const std::string definitions = archive.definitions_of(files[at].id);
    reading(definitions, [&] {
      if (files[at].definition_bytes > 0) archive.check_whole(definitions);
      while (library.next() != Record::end) recording.has_clock_offsets = true;
    });
    const std::string events = archive.events_of(files[at].id);
    reading(events, [&] {
      const bool exists = files[at].event_bytes > 0;
      if (exists) archive.check_whole(events);
      const std::uint64_t stated =
          exists ? archive.count_events(events, recording.definitions.event_chunk_size) : 0;
      const std::uint64_t found = read_events(library, recording, regions, places[at]);
      if (found != stated)
        throw Damage(fmt::format("it gives {} and states {}", counted(found, "record"), stated));
    });
    if (at + 1 == places.size() || places[at + 1].rank != places[at].rank) {
      recording.messages.end_rank(places[at].rank);
      recording.collectives.end_rank(places[at].rank);
    }
    if (progress != nullptr) progress->done += files[at].event_bytes;
  }
}

}  // namespace perfvault::otf2
