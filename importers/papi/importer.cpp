#include "importers/papi/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/papi/profile.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace papi {
namespace {

/// "000003" from "rank_000003.json", "whfiic" from "rank_wHFIiC.gz"; empty for any other kind of name.
std::string rank_label(std::string_view file_name) {
  std::string name = lower_case(without_compression_suffix(file_name));
  if (name.ends_with(".json")) name.resize(name.size() - 5);
  if (!name.starts_with("rank_")) return {};
  name.erase(0, 5);
  return std::ranges::all_of(name, [](unsigned char letter) { return std::isalnum(letter) != 0; }) ? name
                                                                                                   : "";
}

/// Without an MPI rank, PAPI labels a file with random letters, or a random number below a million.
/// So labels are taken for ranks only if all are numbers, and small for the number of files.
bool label_ranks(std::vector<Process>& processes) {
  const auto bound = static_cast<std::int64_t>(1000 + 2 * processes.size());
  return std::ranges::all_of(processes, [&](Process& process) {
    process.rank = parse_integer(rank_label(process.file_name)).value_or(bound);
    return process.rank < bound;
  });
}

std::optional<Note> assign_ranks(std::vector<Process>& processes) {
  if (!label_ranks(processes)) {
    std::int64_t rank = 0;
    for (Process& process : processes) process.rank = rank++;
    if (rank == 1) return std::nullopt;
    return Note{Severity::warning,
                fmt::format("PAPI knew no MPI ranks for these {} processes. They are taken for ranks that "
                            "ran side by side, in the order of their files' names.",
                            rank)};
  }
  std::ranges::stable_sort(processes, {}, &Process::rank);
  if (const auto twice = std::ranges::adjacent_find(processes, {}, &Process::rank);
      twice != processes.end()) {
    throw Error(fmt::format("rank {} has two files, {} and {}; keep the one that belongs to this run",
                            twice->rank, twice->file_name, std::next(twice)->file_name));
  }
  std::vector<std::int64_t> missing;
  std::int64_t expected = 0;
  for (const Process& process : processes) {
    for (; expected < process.rank; ++expected) missing.push_back(expected);
    ++expected;
  }
  if (missing.empty()) return std::nullopt;
  return Note{
      Severity::warning,
      fmt::format("No file for {} {}: PAPI writes none for a process that fails or leaves a region open.",
                  missing.size() == 1 ? "rank" : "ranks", ranges(missing))};
}

std::uintmax_t file_size(const std::string& path) {
  std::error_code error;  // reading the file reports it
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

bool holds_process_files(const std::string& folder) {
  const std::vector<std::string> paths = process_files(folder);
  return std::ranges::any_of(paths, [](const std::string& path) {
    return !is_folder(path) && looks_like_process_file(read_prefix(path));
  });
}

/// Files of separate serial runs may have been gathered in one folder, and are then no trial together.
bool belongs_to_folder(const Source& source) {
  if (rank_label(base_name(source.path)).empty()) return false;
  return base_name(source.folder).starts_with(output_folder) ||
         std::ranges::any_of(list_folder(source.folder),
                             [](const std::string& name) { return parse_integer(rank_label(name)) == 0; });
}

std::string inner_folder(const Source& source) { return fmt::format("{}/{}", source.path, output_folder); }

bool claim(Source& source) {
  if (source.is_folder) {
    return is_folder(inner_folder(source)) || base_name(source.path).starts_with(output_folder) ||
           holds_process_files(source.path);
  }
  if (!looks_like_process_file(source.prefix)) return false;
  if (belongs_to_folder(source)) {
    source.path = source.folder;
    source.is_folder = true;
  }
  return true;
}

Trial read(const Source& source, const ImportOptions& options) {
  if (!source.is_folder) return read_process_files({source.path}, options.progress);
  const bool is_parent = is_folder(inner_folder(source));
  const std::vector<std::string> paths = process_files(is_parent ? inner_folder(source) : source.path);
  if (paths.empty()) {
    throw Error(
        "there are no rank_* files; PAPI writes none if a region is left open or no event can be counted");
  }
  Trial trial = read_process_files(paths, options.progress);
  const auto earlier = std::ranges::count_if(list_folder(source.path), [](const std::string& name) {
    return name.starts_with(output_folder) && name != output_folder;
  });
  if (earlier > 0) {
    trial.notes.push_back(
        {Severity::info,
         fmt::format("Left out {} in {}-* folders, which can be imported by name.",
                     counted(static_cast<std::size_t>(earlier), "earlier run"), output_folder)});
  }
  return trial;
}

}  // namespace

std::vector<std::string> process_files(const std::string& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(folder)) {
    if (!rank_label(name).empty()) paths.push_back(folder + "/" + name);
  }
  return paths;
}

Trial read_process_files(const std::vector<std::string>& paths, Progress* progress) {
  std::vector<Process> processes(paths.size());
  std::vector<std::string> hashes(paths.size());
  if (progress != nullptr) {
    for (const std::string& path : paths) progress->total += file_size(path);
  }
  parallel_for(paths.size(), [&](std::size_t index) {
    Process& process = processes[index];
    process.file_name = base_name(paths[index]);
    reading(process.file_name, [&] {
      const FileBytes file(paths[index]);
      process.file = parse_process_file(file.bytes());
      hashes[index] = hash_bytes(file.bytes());
    });
    if (progress != nullptr) progress->done += file_size(paths[index]);
  });
  const std::optional<Note> about_ranks = assign_ranks(processes);
  Trial trial = build_profile(processes);
  trial.content_hash = hash_bytes(join(hashes, " "));
  if (about_ranks) trial.notes.insert(trial.notes.begin(), *about_ranks);
  return trial;
}

}  // namespace papi

const Importer papi_importer{"PAPI's high-level output (papi_hl_output)", papi::claim, papi::read};

}  // namespace perfvault
