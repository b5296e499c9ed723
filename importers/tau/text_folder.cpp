#include "importers/tau/text_folder.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <utility>

#include "importers/common/input.hpp"
#include "importers/tau/text_file.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::string_view file_prefix = "profile.";

/// From "profile.3.0.1" or "profile.3.0.1.gz".
std::optional<ThreadId> thread_of_file(std::string_view file_name) {
  const std::string lower = lower_case(file_name);
  std::string_view name = lower;
  if (name.ends_with(".gz")) name.remove_suffix(3);
  if (!name.starts_with(file_prefix) || std::ranges::count(name, '.') != 3) return std::nullopt;
  std::array<std::int64_t, 3> numbers{};
  for (std::int64_t& number : numbers) {
    name.remove_prefix(name.find('.') + 1);
    const auto value = parse_integer(name.substr(0, name.find('.')));
    if (!value || !std::in_range<std::int32_t>(*value)) return std::nullopt;
    number = *value;
  }
  return ThreadId{numbers[0], numbers[1], numbers[2]};
}

bool is_profile_file(const std::string& name) { return thread_of_file(name).has_value(); }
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

/// Adds the files in one folder, as the metric numbered `metric`.
void add_files(const std::vector<std::string>& entries, const std::string& prefix, std::size_t metric,
               std::map<ThreadId, std::vector<std::string>>& files, std::vector<std::string>& skipped) {
  for (const std::string& name : entries) {
    const auto id = thread_of_file(name);
    if (!id) {
      if (lower_case(name).starts_with(file_prefix)) skipped.push_back(prefix + name);
      continue;
    }
    std::vector<std::string>& names = files[*id];
    if (names.size() > metric) {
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
    if (std::ranges::none_of(source.entries, is_profile_file))
      return !metric_folders(source.path, source.entries).empty();
  } else if (!thread_of_file(base_name(source.path))) {
    return is_text_profile(source.prefix);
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
  std::map<ThreadId, std::vector<std::string>> files;
  std::vector<std::string> skipped;
  if (folders.empty()) add_files(entries, "", 0, files, skipped);
  for (std::size_t metric = 0; metric < folders.size(); ++metric) {
    std::vector<std::string> names;
    reading(folders[metric], [&] { names = list_folder(source.path + "/" + folders[metric]); });
    add_files(names, folders[metric] + "/", metric, files, skipped);
  }
  if (files.empty())
    throw Error("there are no profile.N.C.T files; the run may have ended before TAU saved them");

  TextFolder found{.folder = source.path};
  for (auto& [id, names] : files) found.threads.push_back({id, std::move(names)});
  std::ranges::stable_sort(found.threads, {}, [](const ThreadFiles& thread) {
    return std::pair(thread.id.node, thread.id.thread);
  });
  require_all_metrics(found.threads, folders);
  if (!skipped.empty()) {
    found.notes.push_back(
        {Severity::info, fmt::format("skipped {} not named profile.N.C.T, such as {}",
                                     counted(skipped.size(), "file"), valid_utf8(skipped.front()))});
  }
  return found;
}

}  // namespace perfvault::tau
