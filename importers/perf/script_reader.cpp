#include "importers/perf/script_reader.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <utility>

#include "importers/common/lines.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::perf {

Recording ScriptReader::read(const std::string& path, Progress* progress) {
  file_ = {};
  const LinesRead lines = for_each_line(
      path, progress, [this](std::string_view line, std::size_t number) { take_line(line, number); });
  const bool is_cut = lines.ends_mid_line && file_.earlier_line_is_closed && !file_.last_line_is_closed &&
                      !file_.in_other_record;
  if (is_cut) file_.sample.reset();
  close_sample();

  Recording& recording = file_.recording;
  if (std::ranges::none_of(recording.threads, [](const SampledThread& thread) { return thread.samples > 0; }))
    throw Error(is_cut
                    ? "it is cut off within its first sample; copy it again"
                    : "it holds no samples; record a longer run, or raise the frequency with perf record -F");
  recording.hash = lines.hash;
  recording.has_rising_times = file_.steps_back <= file_.records / 100;
  add_warnings(is_cut);
  return std::move(recording);
}

void ScriptReader::take_line(std::string_view line, std::size_t number) {
  const std::string_view text = trim(line);
  file_.earlier_line_is_closed |= std::exchange(file_.last_line_is_closed, text.ends_with(')'));
  if (text.empty()) {
    // A file may have gained an empty line anywhere, so only the next heading ends a sample.
    return;
  }
  if (const auto heading = line.starts_with('\t') ? std::nullopt : parse_heading(line)) {
    close_sample();
    file_.in_other_record = heading->rest.starts_with(record_mark);
    return file_.in_other_record ? take_record(*heading) : open_sample(*heading);
  }
  if (const auto frame = frame_of_line(line)) return take_frame(*frame);
  if (line.starts_with('#')) return take_header_line(line);
  if (line.front() != text.front()) {
    // A frame's source line, which -F +srcline adds.
    if (!stack_.empty() && text.ends_with(inlined_mark)) stack_.back().role = PathRole::inlined;
    return;
  }
  if (text.starts_with(record_mark)) return;
  // perf's own warning, which it prints before or after the samples.
  if (text.starts_with("Processed ") && text.find(" lost ") != std::string_view::npos) ++file_.lost_records;
  close_sample();
  file_.in_other_record = false;
  if (file_.records > 0 && file_.stray_lines++ == 0)
    file_.first_stray_line = fmt::format("line {}, {}", number, excerpt(text));
}

/// "# hostname : node7"
void ScriptReader::take_header_line(std::string_view line) {
  constexpr std::array<std::string_view, 7> kept{"hostname", "os release", "perf version", "arch",
                                                 "cpudesc",  "cmdline",    "nrcpus online"};
  const std::size_t colon = line.find(" : ");
  if (colon == std::string_view::npos) return;
  const std::string_view key = trim(line.substr(1, colon - 1));
  if (std::ranges::count(kept, key) > 0)
    file_.recording.header[std::string(key)] = valid_utf8(trim(line.substr(colon + 3)));
}

void ScriptReader::take_frame(std::string_view text) {
  if (file_.in_other_record) return;
  if (!file_.sample) {
    throw Error(
        "this frame follows no line with a thread id and a time; run perf script again without -F or with "
        "-F comm,pid,tid,time,period,event,ip,sym,dso, and keep its standard error out of the file");
  }
  limits::nesting.check(stack_.size() + 1);
  stack_.push_back(call_of(text));
}

void ScriptReader::take_record(const Heading& heading) {
  const std::string_view record = heading.rest.substr(record_mark.size());
  if (record.starts_with("LOST")) ++file_.lost_records;
  // Records that perf made up for what ran before it have no time.
  if (!record.starts_with("SWITCH") || heading.time_s == 0) return;
  const auto says = [&](std::string_view words) { return record.find(words) != std::string_view::npos; };
  const std::size_t thread = advance_thread(heading);
  file_.recording.has_switches = true;
  file_.recording.threads[thread].state = says(" OUT preempt") ? ThreadState::preempted
                                          : says(" OUT")       ? ThreadState::blocked
                                                               : ThreadState::running;
}

void ScriptReader::open_sample(const Heading& heading) {
  const auto [position, is_new] =
      event_positions_.try_emplace({std::string(heading.event), heading.period.has_value()}, events_.size());
  if (is_new) {
    limits::metrics.check(events_.size() + 1);
    events_.push_back(position->first);
  }
  OpenSample sample{advance_thread(heading), position->second, heading.period.value_or(1)};
  if (const auto frame = frame_of_heading(heading.rest)) sample.own_frame = call_of(*frame);
  file_.sample = sample;
}

void ScriptReader::close_sample() {
  if (const std::optional<OpenSample> sample = std::exchange(file_.sample, std::nullopt)) {
    EventIndex event = no_event;
    for (auto call = stack_.rbegin(); call != stack_.rend(); ++call) {
      event = profile_.frame(event, call->region, call->role);
      has_inlined_frames_ |= call->role == PathRole::inlined;
    }
    has_stacks_ |= !stack_.empty();
    if (stack_.empty()) event = sample->own_frame ? sample->own_frame->region : profile_.region({});
    SampledThread& thread = file_.recording.threads[sample->thread];
    ++thread.samples;
    thread.values[sample->event][event] += sample->weight;
  }
  stack_.clear();
}

std::size_t ScriptReader::advance_thread(const Heading& heading) {
  std::vector<SampledThread>& threads = file_.recording.threads;
  const auto [entry, is_new] = file_.thread_by_ids.try_emplace({heading.pid, heading.tid}, threads.size());
  if (is_new) {
    limits::threads.check(threads.size() + 1);
    threads.push_back(
        {.pid = heading.pid, .tid = heading.tid, .first_s = heading.time_s, .last_s = heading.time_s});
  }
  SampledThread& thread = threads[entry->second];
  // ":2655" stands for a name that perf does not know.
  if (thread.command.empty() || !heading.command.starts_with(':')) thread.command = heading.command;
  ++file_.records;
  if (heading.time_s < thread.last_s) {
    ++file_.steps_back;
  } else {
    thread.seconds_in_state[static_cast<std::size_t>(thread.state)] += heading.time_s - thread.last_s;
    thread.last_s = heading.time_s;
  }
  return entry->second;
}

ScriptReader::Call ScriptReader::call_of(std::string_view frame_text) {
  if (const auto known = calls_.find(frame_text); known != calls_.end()) return known->second;
  const Frame frame = parse_frame(frame_text.substr(0, frame_text.find_last_not_of(" \t") + 1));
  const Call call{profile_.region({std::string(frame.symbol), std::string(frame.module)}),
                  frame.is_inlined ? PathRole::inlined : PathRole::frame};
  calls_.emplace(frame_text, call);
  return call;
}

void ScriptReader::add_warnings(bool is_cut) {
  std::vector<std::string>& warnings = file_.recording.warnings;
  if (is_cut)
    warnings.emplace_back("The text is cut off within a sample, so that one and any later are missing.");
  if (file_.lost_records > 0) {
    warnings.emplace_back(
        "perf lost records, so some time is unsampled. Lower perf record's -F, or raise its -m.");
  }
  if (file_.stray_lines > 0) {
    warnings.push_back(fmt::format("Skipped {} belonging to no sample, such as {}.",
                                   counted(file_.stray_lines, "line"), file_.first_stray_line));
  }
}

}  // namespace perfvault::perf
