#include "recorder/record.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>
#include <thread>

#include "importers/common/input.hpp"
#include "importers/papi/importer.hpp"
#include "importers/papi/library.hpp"
#include "importers/sampled/rank_folder.hpp"
#include "importers/sampled/rank_trial.hpp"
#include "recorder/launchers.hpp"
#include "recorder/measure.hpp"
#include "recorder/run_trial.hpp"
#include "recorder/sampler/perf_events.hpp"
#include "recorder/wrap.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

using GlibText = std::unique_ptr<char, decltype(&g_free)>;

std::string take(char* text) { return text == nullptr ? "" : GlibText(text, g_free).get(); }

std::string git_commit() {
  std::array<const char*, 6> command{"git", "rev-parse", "--verify", "--quiet", "HEAD", nullptr};
  char* output = nullptr;
  g_spawn_sync(nullptr, const_cast<char**>(command.data()), nullptr,
               static_cast<GSpawnFlags>(G_SPAWN_SEARCH_PATH | G_SPAWN_STDERR_TO_DEV_NULL), nullptr, nullptr,
               &output, nullptr, nullptr, nullptr);
  return std::string(trim(take(output)));
}

std::string command_line(std::vector<std::string> words) {
  for (std::string& word : words) {
    const bool plain = std::ranges::all_of(word, [](char letter) {
      return g_ascii_isalnum(letter) || std::strchr("_-+=.,:/@%", letter) != nullptr;
    });
    if (!plain || word.empty()) word = take(g_shell_quote(word.c_str()));
  }
  return join(words, " ");
}

std::vector<Metadata> run_metadata(const std::vector<std::string>& command) {
  std::vector<Metadata> all{
      {"command", command_line(command)},
      {"host", g_get_host_name()},
      {"cpu", processor_model()},
      {"git_commit", git_commit()},
      {"working_directory", take(g_get_current_dir())},
  };
  for (const char* name : {"OMP_NUM_THREADS", "SLURM_JOB_ID", "SLURM_NTASKS"})
    all.push_back({name, variable(name)});
  std::erase_if(all, [](const Metadata& entry) { return entry.value.empty(); });
  for (Metadata& entry : all) entry.value = valid_utf8(entry.value);
  return all;
}

/// PAPI writes no file unless one event can be counted, and the task clock nearly always can. It comes first,
/// since "=instant" spreads to the events after it.
std::string region_events(const std::vector<std::string>& counters, bool asked_for) {
  std::string users = variable("PAPI_EVENTS");
  if (!asked_for && users == "NONE") return users;
  std::vector<std::string> events = counters;
  std::erase_if(events, [](const std::string& name) { return always_zero(name).has_value(); });
  const std::string list = asked_for || users.empty() ? join(events, ",") : users;
  const bool has_clock = list.find("perf::TASK-CLOCK") != std::string::npos;
  return join(split_counters(has_clock ? list : "perf::TASK-CLOCK," + list), ",");
}

std::string unique_folder(const std::filesystem::path& parent) {
  return std::filesystem::absolute(parent / (".perfvault-record-" + take(g_uuid_string_random())));
}

/// PAPI renames its folder when another process starts later, so the files may be in several.
std::optional<Trial> collect_regions(const std::string& folder, std::vector<Note>& notes) {
  if (!is_folder(folder)) return std::nullopt;
  std::optional<Trial> regions;
  try {
    std::vector<std::string> paths;
    for (const std::string& name : list_folder(folder)) {
      for (std::string& path : papi::process_files(folder + "/" + name)) paths.push_back(std::move(path));
    }
    if (!paths.empty()) regions = papi::read_process_files(paths);
  } catch (const Error& error) {
    notes.push_back(
        {Severity::warning, fmt::format("The program's PAPI regions are not stored, and their files are "
                                        "kept in {}: {}.",
                                        folder, error.what())});
    return std::nullopt;
  }
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
  return regions;
}

/// A launcher that kills its ranks does not wait for their samplers to write.
void wait_until_quiet(const std::string& folder) {
  using namespace std::chrono_literals;
  std::error_code missing;
  for (int round = 0; round < 10; ++round) {
    const auto before = std::filesystem::last_write_time(folder, missing);
    std::this_thread::sleep_for(750ms);
    if (std::filesystem::last_write_time(folder, missing) == before) return;
  }
}

/// The folder stays if it holds any.
std::optional<Trial> collect_ranks(const std::string& folder, std::vector<Note>& notes) {
  try {
    const std::vector<std::string> paths = sampled::rank_files_in(folder);
    if (!paths.empty()) return sampled::read_rank_files(paths);
    std::error_code ignored;
    std::filesystem::remove_all(folder, ignored);
  } catch (const Error& error) {
    notes.push_back({Severity::warning,
                     fmt::format("The ranks' samples are not stored, and their files are kept in {}: {}.",
                                 folder, error.what())});
  }
  return std::nullopt;
}

std::string failure(const Ending& ending) {
  if (ending.start_error != 0)
    return fmt::format("could not be started ({})", std::strerror(ending.start_error));
  if (ending.signal != 0)
    return fmt::format("was ended by signal {} ({})", ending.signal, strsignal(ending.signal));
  if (ending.status != 0) return fmt::format("exited with status {}", ending.status);
  if (ending.interruption != 0) return fmt::format("was interrupted by signal {}", ending.interruption);
  return {};
}

std::vector<Note> refusal_notes(const std::vector<Count>& counts, Severity severity) {
  std::vector<Note> notes;
  for (const Count& count : counts) {
    if (!count.refusal) continue;
    notes.push_back({severity, fmt::format("{} is not counted for the command as a whole: {}.",
                                           valid_utf8(count.name), *count.refusal)});
  }
  return notes;
}

/// PAPI drops an event from the regions without a word. One that was refused has its reason already.
void note_dropped(const std::vector<Count>& counts, const Trial& regions, Severity severity,
                  std::vector<Note>& notes) {
  for (const Count& count : counts) {
    if (count.refusal || has_metric(regions, count.name)) continue;
    notes.push_back(
        {severity, fmt::format("The program's PAPI did not count {} in its regions.", count.name)});
  }
}

std::string how_to_profile(const std::string& launcher) {
  return fmt::format(
      "Put `perfvault wrap --` before the program, as in `perfvault record --profile -- {} -n 4 perfvault "
      "wrap -- PROGRAM`.",
      launcher);
}

/// More CPU time than this many threads could have used.
bool used_more_threads(const Ending& ending, std::size_t threads) {
  constexpr double tick_ns = 1e7;
  return nanoseconds(ending.usage.ru_utime) + nanoseconds(ending.usage.ru_stime) >
         1.1 * static_cast<double>(threads) * ending.wall_ns + tick_ns;
}

class Run {
 public:
  explicit Run(const RecordOptions& options)
      : options_(options),
        asked_for_(!options.counters.empty()),
        names_(asked_for_ ? options.counters : split_counters(default_counters)),
        severity_(asked_for_ ? Severity::warning : Severity::info),
        launcher_(launcher_in(options.command)) {}

  Recording record() {
    const std::string users_folder = variable("PAPI_OUTPUT_DIRECTORY");
    folder_ =
        unique_folder(options_.frequency || users_folder.empty() ? options_.shared_folder : users_folder);
    Trial trial = options_.frequency ? profile(*options_.frequency) : time();
    const std::string failed = failure(ending_);
    if (!failed.empty()) trial.notes.push_back({Severity::warning, fmt::format("The command {}.", failed)});
    trial.notes.insert(trial.notes.end(), notes_.begin(), notes_.end());
    trial.metadata.insert(trial.metadata.begin(), metadata_.begin(), metadata_.end());
    trial.metadata.push_back({"exit_status", std::to_string(ending_.status)});
    trial.content_hash = hash_bytes(folder_);  // no run is a repeat of another
    papi::describe_metrics(trial);
    return {command_line(options_.command),
            program_in(options_.command),
            ending_,
            failed,
            std::move(trial),
            rank_folder_};
  }

 private:
  void warn(const Note& note) const {
    if (options_.warn && note.severity == Severity::warning) options_.warn(note);
  }

  Measured run(MeasureOptions how) {
    how.command = options_.command;
    how.stop_at_launcher = true;
    how.before_start = [&](const Measured& ready) {
      metadata_ = run_metadata(options_.command);
      for (const Note& note : refusal_notes(ready.counts, severity_)) warn(note);
    };
    Measured measured = measure(how);
    ending_ = measured.ending;
    if (launcher_.empty()) launcher_ = measured.launcher;
    return measured;
  }

  void add_notes(const std::vector<Note>& notes) { notes_.insert(notes_.end(), notes.begin(), notes.end()); }

  /// PAPI makes the folder, if the program has regions.
  Trial time() {
    const Measured measured = run(
        {.settings = {"PAPI_OUTPUT_DIRECTORY=" + folder_, "PAPI_EVENTS=" + region_events(names_, asked_for_)},
         .counters = names_});
    add_notes(refusal_notes(measured.counts, severity_));
    std::optional<Trial> regions = collect_regions(folder_, notes_);
    if (!regions) return as_a_whole(measured, "Record it with --profile to measure them.");
    note_dropped(measured.counts, *regions, severity_, notes_);
    note_client();
    if (used_more_threads(ending_, regions->threads.size())) {
      notes_.push_back(
          {Severity::warning,
           "The command used more CPU time than the threads with regions can have, so it had more "
           "processors than this trial counts. Record it with --profile to measure them."});
    }
    add_command_to_regions(*regions, ending_, measured.counts);
    return std::move(*regions);
  }

  Trial profile(std::size_t frequency) {
    if (mkdir(folder_.c_str(), 0777) != 0) {
      throw Error(
          fmt::format("cannot make a folder for the ranks' files in {} ({}); name another with --folder",
                      options_.shared_folder, std::strerror(errno)));
    }
    if (const auto refusal = sampling_refusal())
      warn({Severity::warning, fmt::format("Only times will be measured on this node, since {}.", *refusal)});
    if (needs_wrap(options_.command)) {
      warn({Severity::warning, fmt::format("The ranks of {} are sampled only if they are wrapped. {}",
                                           launcher_, how_to_profile(launcher_))});
    }
    MeasureOptions how{.settings =
                           wrap_settings({.folder = folder_, .frequency = frequency, .counters = names_})};
    if (launcher_.empty()) {
      how.counters = names_;
      how.frequency = frequency;
    }
    Measured measured = run(std::move(how));
    if (!launcher_.empty() && !failure(ending_).empty()) wait_until_quiet(folder_);
    std::optional<Trial> trial = collect_ranks(folder_, notes_);
    if (trial) rank_folder_ = folder_;
    if (!trial && launcher_.empty() && !measured.rank.samples.threads.empty())
      trial = sampled::trial_of_ranks({std::move(measured.rank)});
    if (!trial && launcher_.empty()) {
      add_notes(refusal_notes(measured.counts, severity_));
      notes_.push_back(
          {Severity::warning, fmt::format("Nothing was sampled, since {}.", measured.rank.problem)});
      return as_a_whole(measured, "Only sampling can measure them.");
    }
    if (!trial && std::ranges::count(options_.command, "wrap") > 0) {
      return as_a_whole(
          measured,
          fmt::format("No rank left a file. If their nodes do not see {}, name another folder with --folder.",
                      options_.shared_folder));
    }
    if (!trial) return as_a_whole(measured, "No rank left samples. " + how_to_profile(launcher_));
    note_uncounted(*trial, measured.counts);
    add_command_to_ranks(*trial, ending_);
    return std::move(*trial);
  }

  Trial as_a_whole(const Measured& measured, std::string_view advice) {
    const bool is_one_thread = launcher_.empty() && !measured.saw_threads && !used_more_threads(ending_, 1);
    if (!is_one_thread) {
      notes_.push_back(
          {Severity::warning,
           fmt::format("{}, so its processors, balance and efficiency are unknown. {}",
                       launcher_.empty() ? "The command ran several threads or processes"
                                         : fmt::format("The command's ranks ran under {}", launcher_),
                       advice)});
    }
    note_client();
    return command_trial(ending_, measured.counts, is_one_thread);
  }

  void note_client() {
    if (!is_client(launcher_)) return;
    notes_.push_back(
        {Severity::warning,
         fmt::format("Only the {} client was measured: the wall time is the job's, but the command's CPU "
                     "time, memory and counters are not the program's.",
                     launcher_)});
  }

  /// The ranks give no reasons, so this node's stand for them.
  void note_uncounted(const Trial& trial, std::vector<Count> counts) {
    for (std::size_t at = counts.size(); at < names_.size(); ++at) counts.push_back({.name = names_[at]});
    for (const Count& count : counts) {
      if (has_metric(trial, count.name)) continue;
      std::optional<std::string> reason = count.refusal ? count.refusal : counter_refusal(count.name);
      if (!reason) reason = attach_refusal();
      notes_.push_back({severity_, fmt::format("{} is not counted: {}.", valid_utf8(count.name),
                                               reason.value_or("no rank could count it"))});
    }
  }

  const RecordOptions& options_;
  bool asked_for_;
  std::vector<std::string> names_;
  Severity severity_;
  std::string launcher_;
  std::string folder_;
  std::string rank_folder_;
  Ending ending_;
  std::vector<Metadata> metadata_;
  std::vector<Note> notes_;
};

}  // namespace

Recording record(const RecordOptions& options) { return Run(options).record(); }

}  // namespace perfvault::recorder
