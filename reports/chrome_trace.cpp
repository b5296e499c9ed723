#include "reports/chrome_trace.hpp"

#include <fmt/core.h>

#include <cmath>
#include <nlohmann/json.hpp>
#include <set>

#include "engine/activity.hpp"
#include "engine/messages/mpi_trace.hpp"
#include "engine/timeline/call_stacks.hpp"
#include "schema/base/error.hpp"
#include "schema/base/output_file.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "schema/trace/trace_reader.hpp"

namespace perfvault {
namespace {

std::string json_text(const std::string& text) {
  return nlohmann::json(text).dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

/// Ids count from 1, because viewers take 0 for the kernel's idle task.
class ChromeWriter {
 public:
  ChromeWriter(TrialView& trial, const TraceReader& traces, const std::string& path)
      : trial_(trial),
        traces_(traces),
        stacks_(trial.events()),
        activities_(event_activities(trial, {})),
        names_(trial.events().size()),
        file_(path) {}

  void write() {
    file_.write(
        fmt::format(R"({{"displayTimeUnit":"ns","otherData":{{"trial":{},"start_ns":"{}"}},"traceEvents":[)",
                    json_text(trial_.info().full_name()), traces_.span().from_ns));
    for (const ThreadIndex thread : traces_.threads()) write_thread(thread);
    const std::vector<Gauge> gauges = trial_.reader().gauges(trial_.info());
    for (std::size_t gauge = 0; gauge < gauges.size(); ++gauge) {
      if (traces_.has_gauge(gauge)) write_gauge(gauges[gauge], traces_.gauge(gauge));
    }
    scan_timed<Link>(trial_.reader(), trial_.info(), {}, [&](const Link& link) { write_flow(link); });
    file_.write("\n]}\n");
    file_.commit();
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    line_ = std::exchange(separator_, ",\n");
    line_ += fmt::format(format, std::forward<Values>(values)...);
    file_.write(line_);
  }

  /// Microseconds from the trace's start, to the nanosecond.
  std::string timestamp(std::int64_t time_ns) const {
    const std::int64_t ns = std::max<std::int64_t>(time_ns - traces_.span().from_ns, 0);
    return fmt::format("{}.{:03}", ns / 1000, ns % 1000);
  }

  std::uint64_t process(std::int64_t rank) {
    const std::uint64_t id = static_cast<std::uint64_t>(rank) + 1;
    if (named_ranks_.insert(rank).second) {
      add(R"({{"ph":"M","name":"process_name","pid":{},"args":{{"name":"rank {}"}}}})", id, rank);
    }
    return id;
  }

  void write_thread(ThreadIndex index) {
    const Thread& thread = trial_.threads()[index];
    track_ = fmt::format(R"("pid":{},"tid":{})", process(thread.rank), index + 1);
    add(R"({{"ph":"M","name":"thread_name",{},"args":{{"name":{},"kind":"{}","device":{}}}}})", track_,
        json_text(thread.name), word(thread.kind), json_text(thread.device));
    TraceLine line = traces_.line(index);
    EventIndex open = no_event;
    for (std::size_t number = 0; number < line.blocks(); ++number) {
      const TraceSteps records = line.block(number);
      for (std::size_t i = 0; i < records.events.size(); ++i) {
        const EventIndex frame = stacks_.innermost(records.events[i]);
        // Samples of one stack are one slice, but a worker that takes the same task again starts another.
        if (frame == open && frame != no_event && thread.kind == ThreadKind::worker &&
            activities_[frame] == Activity::working) {
          change_stack(std::exchange(open, stacks_.caller(frame)), stacks_.caller(frame), records.edges[i]);
        }
        change_stack(std::exchange(open, frame), frame, records.edges[i]);
      }
    }
    change_stack(open, no_event, line.span().to_ns);
  }

  /// Ends the frames that only `from` has, and begins those that only `to` has.
  void change_stack(EventIndex from, EventIndex to, std::int64_t time_ns) {
    if (from == to) return;
    const std::string time = timestamp(time_ns);
    entered_.clear();
    while (from != to) {
      if (stacks_.depth(from) >= stacks_.depth(to)) {
        add(R"({{"ph":"E",{},"ts":{}}})", track_, time);
        from = stacks_.caller(from);
      } else {
        entered_.push_back(to);
        to = stacks_.caller(to);
      }
    }
    for (auto frame = entered_.rbegin(); frame != entered_.rend(); ++frame) {
      add(R"({{"ph":"B",{},"ts":{},"name":{},"cat":"{}"}})", track_, time, name(*frame),
          word(activities_[*frame]));
    }
  }

  const std::string& name(EventIndex frame) {
    const EventIndex region = stacks_.region(frame);
    if (names_[region].empty()) names_[region] = json_text(trial_.events()[region].name);
    return names_[region];
  }

  /// A viewer ties each end to the slice that holds its time, so the receiving one lies just inside its call.
  void write_flow(const Link& link) {
    if (!is_message(link) || !is_matched(link) || !traces_.has_line(link.from.thread) ||
        !traces_.has_line(link.to.thread)) {
      return;
    }
    const auto end = [&](std::string_view phase, ThreadIndex thread, std::int64_t time_ns) {
      const std::uint64_t pid = process(trial_.threads()[thread].rank);
      add(R"({{{},"pid":{},"tid":{},"ts":{},"id":{},"name":"message","cat":"message"{}}})", phase, pid,
          thread + 1, timestamp(time_ns), flows_,
          link.bytes < 0 ? "" : fmt::format(R"(,"args":{{"bytes":{}}})", link.bytes));
    };
    ++flows_;
    end(R"("ph":"s")", link.from.thread, link.from.posted_ns);
    end(R"("ph":"f","bp":"e")", link.to.thread, std::max(link.from.posted_ns, link.to.completed_ns - 1));
  }

  void write_gauge(const Gauge& gauge, const GaugeLine& line) {
    const std::uint64_t id = process(gauge.rank);
    const std::string title = json_text(fmt::format("{} ({})", gauge.name, gauge.owner));
    for (std::size_t number = 0; number < line.blocks(); ++number) {
      const GaugeSteps steps = line.block(number);
      for (std::size_t i = 0; i < steps.values.size(); ++i) {
        if (!std::isfinite(steps.values[i])) continue;  // JSON has no such numbers
        add(R"({{"ph":"C","pid":{},"ts":{},"name":{},"args":{{"value":{}}}}})", id, timestamp(steps.edges[i]),
            title, steps.values[i]);
      }
    }
  }

  TrialView& trial_;
  const TraceReader& traces_;
  CallStacks stacks_;
  std::vector<Activity> activities_;
  std::vector<std::string> names_;  // of regions, as JSON
  OutputFile file_;
  std::set<std::int64_t> named_ranks_;
  std::string_view separator_ = "\n";
  std::uint64_t flows_ = 0;
  std::string track_;
  std::string line_;
  std::vector<EventIndex> entered_;
};

}  // namespace

void write_chrome_trace(TrialView& trial, const std::string& path) {
  const TraceReader traces(trial.reader(), trial.info(), trial.events().size());
  if (traces.threads().empty()) {
    throw NotAvailable(
        fmt::format("{} has no trace records, which a Chrome trace needs", trial.info().label()));
  }
  naming_damage(trial.info(), [&] { ChromeWriter(trial, traces, path).write(); });
}

}  // namespace perfvault
