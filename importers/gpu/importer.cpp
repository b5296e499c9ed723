// Finds the files of one job, which make one trial.
#include "importers/gpu/importer.hpp"

#include <fmt/core.h>

#include <cctype>
#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/gpu/readers.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace gpu {
namespace {

namespace fs = std::filesystem;

struct Format {
  std::optional<FileIdentity> (*identify)(const std::string& path, std::string_view prefix);
  std::string (*read)(const std::string& path, Job& job, Progress* progress);
};
constexpr Format nsys_format{identify_nsys, read_nsys};
constexpr Format chrome_format{identify_chrome, read_chrome};
constexpr Format rocprofv3_format{identify_rocprofv3, read_rocprofv3};

struct JobFile {
  std::string path;
  FileIdentity identity;
};
using JobFiles = std::vector<JobFile>;

std::optional<JobFile> job_file(const Format& format, const std::string& path, std::string_view prefix) {
  auto identity = format.identify(path, prefix);
  if (!identity) return std::nullopt;
  if (!identity->rank) identity->rank = rank_in_name(base_name(path));
  return JobFile{path, std::move(*identity)};
}

bool may_have_company(const FileIdentity& file) { return file.ranks != 1 && (file.rank || file.lifetime); }

bool are_of_one_job(const JobFile& first, const JobFile& second) {
  const FileIdentity &a = first.identity, &b = second.identity;
  if (a.job != b.job || a.ranks != b.ranks) return false;
  if (a.rank || b.rank) return a.rank && b.rank && a.rank != b.rank;
  // Equal lifetimes are those of a file and its copy.
  return a.lifetime && b.lifetime && a.lifetime != b.lifetime && a.lifetime->first < b.lifetime->second &&
         b.lifetime->first < a.lifetime->second;
}

/// Visits the folder's files that may be part of a job, until `visit` returns true.
bool any_job_file(const Format& format, const std::string& folder,
                  const std::function<bool(JobFile)>& visit) {
  for (const std::string& name : list_folder(folder)) {
    const std::string path = fs::path(folder) / name;
    std::error_code ignored;
    if (name.starts_with('.') || !fs::is_regular_file(path, ignored)) continue;
    std::optional<JobFile> file;
    try {
      file = job_file(format, path, read_prefix(path));
    } catch (const Error&) {
      continue;  // it is reported when its own turn comes, and its job notes the missing rank
    }
    if (file && may_have_company(file->identity) && visit(std::move(*file))) return true;
  }
  return false;
}

/// A folder is claimed through its files, so that whatever else it holds is still found.
template <const Format& format>
bool claim_job(Source& source) {
  if (source.is_folder) return false;
  const auto file = job_file(format, source.path, source.prefix);
  if (!file) return false;
  if (may_have_company(file->identity) && any_job_file(format, source.folder, [&](const JobFile& other) {
        return are_of_one_job(*file, other);
      })) {
    source.path = source.folder;
    source.is_folder = true;
  }
  return true;
}

/// PyTorch names a file "host_pid.1694128201545.pt.trace.json", after the time at which it was written.
std::int64_t stamp_of(const JobFile& file) {
  const std::string_view name = base_name(file.path);
  const std::string_view stem = name.substr(0, name.rfind(".pt.trace"));
  return parse_integer(stem.substr(stem.rfind('.') + 1)).value_or(0);
}

/// A profiler's schedule writes several files for each rank. The first of each are one trial, and so on.
std::vector<JobFiles> split_into_captures(JobFiles files) {
  if (!files.front().identity.rank) return {files};
  std::ranges::stable_sort(files, {}, stamp_of);
  std::map<std::int64_t, JobFiles> by_rank;
  for (JobFile& file : files) by_rank[file.identity.rank.value_or(0)].push_back(std::move(file));
  const auto size = [](const auto& entry) { return entry.second.size(); };
  const auto& [rank, most] = *std::ranges::max_element(by_rank, {}, size);
  std::vector<JobFiles> captures(most.size());
  for (const auto& [other, own] : by_rank) {
    if (own.size() != most.size()) {
      throw Error(
          fmt::format("rank {} has {}, such as {} and {}, but rank {} has {}; put each run's files into a "
                      "folder of its own",
                      rank, counted(most.size(), "file"), base_name(most[0].path), base_name(most[1].path),
                      other, own.size()));
    }
    for (std::size_t at = 0; at < own.size(); ++at) captures[at].push_back(own[at]);
  }
  return captures;
}

std::vector<JobFiles> jobs_in(const Format& format, const std::string& folder) {
  std::vector<JobFiles> groups;
  any_job_file(format, folder, [&](JobFile file) {
    const auto fits = [&](const JobFiles& group) {
      const FileIdentity &a = group.front().identity, &b = file.identity;
      return a.rank && b.rank ? a.job == b.job && a.ranks == b.ranks : are_of_one_job(group.front(), file);
    };
    const auto group = std::ranges::find_if(groups, fits);
    (group == groups.end() ? groups.emplace_back() : *group).push_back(std::move(file));
    return false;
  });
  std::vector<JobFiles> jobs;
  for (JobFiles& group : groups) {
    if (std::ranges::none_of(group, [&](const JobFile& file) { return are_of_one_job(group.front(), file); }))
      continue;
    for (JobFiles& capture : split_into_captures(std::move(group))) jobs.push_back(std::move(capture));
  }
  return jobs;
}

Trial read_job(const Format& format, const JobFiles& files, Progress* progress) {
  Job job;
  std::vector<std::string> hashes;
  for (const JobFile& file : files) {
    const auto read = [&] {
      hashes.push_back(
          fmt::format("{} {}", file.identity.rank.value_or(0), format.read(file.path, job, progress)));
    };
    files.size() > 1 ? reading(base_name(file.path), read) : read();
    job.end_file(file.identity);
  }
  Trial trial = build_trial(job);
  std::ranges::sort(hashes);
  trial.content_hash = hash_bytes(join(hashes, " "));
  return trial;
}

template <const Format& format>
NamedRuns read_jobs(const Source& source, const ImportOptions& options) {
  std::vector<JobFiles> jobs;
  if (source.is_folder) {
    jobs = jobs_in(format, source.path);
  } else if (auto file = job_file(format, source.path, source.prefix)) {
    jobs.push_back({std::move(*file)});
  }
  if (jobs.empty()) throw Error("it changed while it was read; import it again");
  NamedRuns found;
  for (const JobFiles& files : jobs)
    found.runs.push_back(
        {.trial = read_job(format, files, options.progress), .number = found.runs.size() + 1});
  return found;
}

bool is_nsys_report(const Source& source) {
  const std::string name = lower_case(without_compression_suffix(base_name(source.path)));
  return !source.is_folder && (name.ends_with(".nsys-rep") || name.ends_with(".qdrep") ||
                               source.prefix.starts_with("NVIDIA Tegra Profiler Report"));
}

/// Nsight Systems puts the export beside its report, and the two are one run.
bool claim_nsys(Source& source) {
  if (!is_nsys_report(source)) return claim_job<nsys_format>(source);
  const fs::path beside = fs::path(source.path).replace_extension(".sqlite");
  std::error_code ignored;
  if (fs::is_regular_file(beside, ignored) &&
      fs::last_write_time(beside, ignored) >= fs::last_write_time(source.path, ignored)) {
    Source exported{.path = beside, .prefix = read_prefix(beside), .folder = source.folder};
    if (claim_job<nsys_format>(exported)) source = std::move(exported);
  }
  return true;
}

NamedRuns read_nsys_jobs(const Source& source, const ImportOptions& options) {
  if (!is_nsys_report(source)) return read_jobs<nsys_format>(source, options);
  const std::string_view name = base_name(source.path);
  const bool is_plain = std::ranges::all_of(name, [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '.' || letter == '-' ||
           letter == '_';
  });
  throw Error(
      fmt::format("only Nsight Systems can read its reports; convert it with `nsys export --type sqlite {}`, "
                  "and import the .sqlite file",
                  is_plain ? name : "REPORT"));
}

}  // namespace
}  // namespace gpu

const Importer nsys_importer{.description = "Nsight Systems' SQLite exports",
                             .claim = gpu::claim_nsys,
                             .read_runs = gpu::read_nsys_jobs};
const Importer chrome_importer{.description = "Chrome trace JSON, also PyTorch's and rocprof's",
                               .claim = gpu::claim_job<gpu::chrome_format>,
                               .read_runs = gpu::read_jobs<gpu::chrome_format>};
const Importer rocprofv3_importer{.description = "rocprofv3's JSON",
                                  .claim = gpu::claim_job<gpu::rocprofv3_format>,
                                  .read_runs = gpu::read_jobs<gpu::rocprofv3_format>};

}  // namespace perfvault
