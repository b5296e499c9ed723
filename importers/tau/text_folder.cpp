#include "importers/tau/text_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <ctime>
#include <filesystem>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/tau/text_file.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::string_view file_prefix = "profile.";

/// TAU writes "profile.N.C.T" as a run ends. On request during the run it writes "dump.N.C.T", or one
/// "dump__Fri-Mar-1-12:00:00-2024__.N.C.T" each time.
struct FileName {
  ThreadId thread;
  bool is_dump = false;
  std::time_t written = 0;  // if the name says
};

/// From "profile.3.0.1" or "profile.3.0.1.gz".
std::optional<FileName> parse_file_name(std::string_view file_name) {
  const std::string lower = lower_case(file_name);
  std::string_view name = without_compression_suffix(lower);
  if (std::ranges::count(name, '.') != 3) return std::nullopt;
  FileName parsed{.is_dump = !name.starts_with(file_prefix)};
  if (parsed.is_dump && !name.starts_with("dump.")) {
    std::tm date{};
    if (strptime(lower.c_str(), "dump__%a-%b-%d-%H:%M:%S-%Y__.", &date) == nullptr) return std::nullopt;
    parsed.written = timegm(&date);
  }
  for (std::int64_t* number : {&parsed.thread.node, &parsed.thread.context, &parsed.thread.thread}) {
    name.remove_prefix(name.find('.') + 1);
    const auto value = parse_integer(name.substr(0, name.find('.')));
    if (!value || !std::in_range<std::int32_t>(*value)) return std::nullopt;
    *number = *value;
  }
  return parsed;
}

bool is_profile_or_dump(const std::string& name) { return parse_file_name(name).has_value(); }
bool is_profile_file(const std::string& name) {
  const auto parsed = parse_file_name(name);
  return parsed && !parsed->is_dump;
}
bool is_metric_folder(const std::string& name) { return lower_case(name).starts_with("multi__"); }

std::vector<std::string> metric_folders(const std::string& folder, const std::vector<std::string>& entries) {
  std::vector<std::string> names;
  for (const std::string& name : entries) {
    if (is_metric_folder(name) && is_folder(folder + "/" + name)) names.push_back(name);
  }
  return names;
}

/// The folder of the whole trial: above a `MULTI__` folder, if that is where the files lie.
std::string trial_folder(const std::string& folder) {
  std::error_code error;
  const std::filesystem::path real = std::filesystem::canonical(folder, error);
  return !error && is_metric_folder(real.filename().string()) ? real.parent_path().string() : folder;
}

/// The files of one kind, for each thread and metric.
using FilesByThread = std::map<ThreadId, std::vector<std::string>>;
struct FoundFiles {
  FilesByThread profiles;
  FilesByThread dumps;
  std::vector<std::string> skipped;
};

/// Adds the files in one folder, as the metric numbered `metric`. Of a thread's dumps it keeps the last.
void add_files(const std::vector<std::string>& entries, const std::string& prefix, std::size_t metric,
               FoundFiles& found) {
  std::map<ThreadId, std::time_t> last_dumps;
  for (const std::string& name : entries) {
    const auto parsed = parse_file_name(name);
    if (!parsed) {
      if (lower_case(name).starts_with(file_prefix)) found.skipped.push_back(prefix + name);
      continue;
    }
    std::vector<std::string>& names = (parsed->is_dump ? found.dumps : found.profiles)[parsed->thread];
    if (parsed->is_dump) {
      if (names.size() > metric && parsed->written <= last_dumps[parsed->thread]) continue;
      last_dumps[parsed->thread] = parsed->written;
    } else if (names.size() > metric) {
      throw Error(fmt::format("{} and {}{} are both the profile of one thread; remove one", names.back(),
                              prefix, name));
    }
    names.resize(metric);
    names.push_back(prefix + name);
  }
}

/// A thread without one of the metrics would count as 0 in it.
void require_all_metrics(const std::vector<ThreadFiles>& threads, const std::vector<std::string>& folders) {
  for (std::size_t metric = 0; metric < folders.size(); ++metric) {
    std::vector<std::int64_t> ranks;
    std::string first;
    for (const ThreadFiles& thread : threads) {
      if (metric < thread.names.size() && !thread.names[metric].empty()) continue;
      if (ranks.empty()) first = dotted(thread.id);
      if (ranks.empty() || ranks.back() != thread.id.node) ranks.push_back(thread.id.node);
    }
    if (ranks.empty()) continue;
    throw Error(fmt::format(
        "{0}/profile.{1} is missing: that folder lacks files of rank{2} {3} that the other metrics "
        "have; copy them again, or move {0} away",
        folders[metric], first, ranks.size() == 1 ? "" : "s", ranges(ranks)));
  }
}

}  // namespace

bool claim_text_profiles(Source& source) {
  if (source.is_folder) {
    if (std::ranges::none_of(source.entries, is_profile_or_dump))
      return !metric_folders(source.path, source.entries).empty();
  } else if (const std::string name(base_name(source.path)); !is_profile_file(name)) {
    if (!is_text_profile(source.prefix)) return false;
    // Beside profile files, a dump stands for itself: the folder would give the finished run.
    if (!is_profile_or_dump(name) || std::ranges::any_of(list_folder(source.folder), is_profile_file))
      return true;
  }
  source.folder = trial_folder(source.is_folder ? source.path : source.folder);
  source.path = source.folder;
  source.is_folder = true;
  return true;
}

TextFolder find_text_files(const Source& source) {
  if (!source.is_folder) {
    return {source.folder,
            {{ThreadId{}, {std::string(base_name(source.path))}}},
            {{Severity::info, "read the file alone, as rank 0, since it is not named profile.N.C.T"}}};
  }
  const std::vector<std::string> entries = list_folder(source.path);
  const std::vector<std::string> folders = metric_folders(source.path, entries);
  if (!folders.empty() && std::ranges::any_of(entries, is_profile_file)) {
    throw Error(
        "the folder has both profile files and MULTI__ folders, which come from different runs; move one set "
        "away");
  }
  FoundFiles all;
  if (folders.empty()) add_files(entries, "", 0, all);
  for (std::size_t metric = 0; metric < folders.size(); ++metric) {
    std::vector<std::string> names;
    reading(folders[metric], [&] { names = list_folder(source.path + "/" + folders[metric]); });
    add_files(names, folders[metric] + "/", metric, all);
  }
  FilesByThread& files = all.profiles.empty() ? all.dumps : all.profiles;
  const std::vector<std::string>& skipped = all.skipped;
  if (files.empty())
    throw Error("there are no profile.N.C.T files; the run may have ended before TAU saved them");

  TextFolder found{.folder = source.path};
  for (auto& [id, names] : files) found.threads.push_back({id, std::move(names)});
  std::ranges::stable_sort(found.threads, {}, [](const ThreadFiles& thread) {
    return std::pair(thread.id.node, thread.id.thread);
  });
  require_all_metrics(found.threads, folders);
  if (all.profiles.empty()) {
    found.notes.push_back({Severity::warning,
                           "there are no profile.N.C.T files, so the figures cover the run only up to each "
                           "thread's last dump; for the whole run, let the program end normally"});
  } else if (!all.dumps.empty()) {
    found.notes.push_back(
        {Severity::info, "skipped the dump files, since the profile files hold the whole run"});
  }
  if (!skipped.empty()) {
    found.notes.push_back(
        {Severity::info, fmt::format("skipped {} not named profile.N.C.T, such as {}",
                                     counted(skipped.size(), "file"), valid_utf8(skipped.front()))});
  }
  return found;
}

}  // namespace perfvault::tau
