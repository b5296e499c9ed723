#include "recorder/record.hpp"

#include <fmt/core.h>
#include <glib.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/papi/importer.hpp"
#include "recorder/run_trial.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

using GlibText = std::unique_ptr<char, decltype(&g_free)>;

std::string take(char* text) { return text == nullptr ? "" : GlibText(text, g_free).get(); }

std::string variable(const char* name) {
  const char* value = std::getenv(name);
  return value == nullptr ? "" : value;
}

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

/// Only named here: PAPI makes it, if the program has regions.
std::string region_folder(const RecordOptions& options) {
  const std::string users = variable("PAPI_OUTPUT_DIRECTORY");
  const std::filesystem::path parent = users.empty() ? options.shared_folder : users;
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
    const auto is_it = [&](const MetricValues& values) { return values.metric.name == count.name; };
    if (count.refusal || std::ranges::any_of(regions.metrics, is_it)) continue;
    notes.push_back(
        {severity, fmt::format("The program's PAPI did not count {} in its regions.", count.name)});
  }
}

}  // namespace

std::vector<std::string> split_counters(std::string_view list) {
  std::vector<std::string> names;
  while (!list.empty()) {
    const std::size_t end = std::min(list.find(','), list.size());
    const std::string name(trim(list.substr(0, end)));
    if (!name.empty() && std::ranges::find(names, name) == names.end()) names.push_back(name);
    list.remove_prefix(std::min(end + 1, list.size()));
  }
  return names;
}

Recording record(const RecordOptions& options) {
  const bool asked_for = !options.counters.empty();
  const std::vector<std::string> names =
      asked_for ? options.counters : split_counters("PAPI_TOT_INS,PAPI_TOT_CYC");
  const Severity severity = asked_for ? Severity::warning : Severity::info;
  const std::string folder = region_folder(options);

  // Forked before PAPI starts: the child's peak memory begins at what this process holds.
  Child child(options.command,
              {"PAPI_OUTPUT_DIRECTORY=" + folder, "PAPI_EVENTS=" + region_events(names, asked_for)});
  const std::vector<Metadata> metadata = run_metadata(options.command);
  ProcessCounters counters(child.id(), names);
  if (asked_for && options.warn)
    std::ranges::for_each(refusal_notes(counters.counts(), severity), options.warn);
  const Ending ending = child.run();
  counters.stop();

  std::vector<Note> notes = refusal_notes(counters.counts(), severity);
  std::optional<Trial> regions = collect_regions(folder, notes);
  if (regions) note_dropped(counters.counts(), *regions, severity, notes);
  Recording recording{.command_line = command_line(options.command),
                      .ending = ending,
                      .failure = failure(ending),
                      .trial = run_trial(ending, counters.counts(), std::move(regions))};
  Trial& trial = recording.trial;
  if (!recording.failure.empty()) {
    trial.notes.push_back({Severity::warning, fmt::format("The command {}.", recording.failure)});
  }
  trial.notes.insert(trial.notes.end(), notes.begin(), notes.end());
  trial.metadata.insert(trial.metadata.begin(), metadata.begin(), metadata.end());
  trial.metadata.push_back({"exit_status", std::to_string(ending.status)});
  trial.content_hash = hash_bytes(folder);  // no run is a repeat of another
  return recording;
}

}  // namespace perfvault::recorder
