#pragma once

#include <array>

#include "importers/common/progress.hpp"
#include "importers/perf/syntax.hpp"
#include "importers/sampled/stack_profile.hpp"

namespace perfvault::perf {

enum class ThreadState : std::uint8_t { running, blocked, preempted };

struct SampledThread {
  std::optional<std::int64_t> pid;
  std::int64_t tid = 0;
  std::string command;  // its last
  std::size_t samples = 0;
  /// By the position of the sampled event, and then by path, or by region for a sample without a stack.
  std::map<std::size_t, std::unordered_map<EventIndex, double>> values;
  double first_s = 0;
  double last_s = 0;
  /// By context switches, from its first record to its last.
  ThreadState state = ThreadState::running;
  std::array<double, 3> seconds_in_state{};
};

/// One file.
struct Recording {
  std::vector<SampledThread> threads;
  std::map<std::string, std::string> header;
  std::vector<std::string> warnings;
  std::string hash;
  bool has_switches = false;
  bool has_rising_times = true;  // not with --deltatime
};

struct SampledEvent {
  std::string name;
  bool has_period = false;  // otherwise its values count samples

  auto operator<=>(const SampledEvent&) const = default;
};

/// Reads the files of one run, whose regions and paths it adds to a profile.
class ScriptReader {
 public:
  explicit ScriptReader(sampled::StackProfile& profile) : profile_(profile) {}

  Recording read(const std::string& path, Progress* progress);

  const std::vector<SampledEvent>& events() const { return events_; }
  bool has_stacks() const { return has_stacks_; }
  bool has_inlined_frames() const { return has_inlined_frames_; }

 private:
  struct Call {
    EventIndex region = no_event;
    PathRole role = PathRole::frame;
  };
  struct OpenSample {
    std::size_t thread = 0;
    std::size_t event = 0;
    double weight = 1;
    std::optional<Call> own_frame;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };
  /// What is known of the file that is being read.
  struct FileState {
    Recording recording;
    std::map<std::pair<std::optional<std::int64_t>, std::int64_t>, std::size_t> thread_by_ids;
    std::optional<OpenSample> sample;
    std::size_t records = 0, steps_back = 0, lost_records = 0;
    std::size_t stray_lines = 0;
    std::string first_stray_line;
    bool in_other_record = false;
    bool last_line_is_closed = false, earlier_line_is_closed = false;  // by a module's bracket
  };

  void take_line(std::string_view line, std::size_t number);
  void take_header_line(std::string_view line);
  void take_frame(std::string_view text);
  void take_record(const Heading& heading);
  void open_sample(const Heading& heading);
  void close_sample();
  std::size_t advance_thread(const Heading& heading);
  Call call_of(std::string_view frame_text);
  void add_warnings(bool is_cut);

  sampled::StackProfile& profile_;
  std::vector<SampledEvent> events_;
  std::map<SampledEvent, std::size_t> event_positions_;
  std::unordered_map<std::string, Call, TextHash, std::equal_to<>> calls_;
  std::vector<Call> stack_;  // innermost first
  bool has_stacks_ = false;
  bool has_inlined_frames_ = false;
  FileState file_;
};

}  // namespace perfvault::perf
