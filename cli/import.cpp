#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <set>
#include <utility>

#include "cli/common/huge_pages.hpp"
#include "cli/common/import_queue.hpp"
#include "cli/common/progress_bar.hpp"
#include "cli/common/scratch_folder.hpp"
#include "cli/common/shared_options.hpp"
#include "cli/common/signals.hpp"
#include "cli/common/table_options.hpp"
#include "importers/common/input.hpp"
#include "importers/find_runs.hpp"
#include "importers/path_tags.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

std::filesystem::path whole_path(const std::string& path) {
  const std::filesystem::path whole = std::filesystem::absolute(path).lexically_normal();
  return whole.has_filename() ? whole : whole.parent_path();
}

Origin origin_of(const Recognised& claim) {
  const Source& source = claim.source;
  std::filesystem::path name = whole_path(source.path).filename();
  if (!source.is_folder) {
    name = std::string(without_compression_suffix(name.native()));
    // The end of "run-1.5" is no extension.
    if (!parse_real(name.extension().string())) name = name.stem();
  }
  struct stat status {};
  stat(source.path.c_str(), &status);
  return {whole_path(claim.shown_path), name.empty() ? "trial" : name,
          std::int64_t{status.st_mtime} * 1'000'000};
}

/// The folders above the present one are no settings, however the path was typed.
Tags tags_from_path(const std::filesystem::path& source) {
  return tags_in_path(source.lexically_relative(std::filesystem::current_path()) / source.filename());
}

std::optional<double> seconds_per_time_unit(const Arguments& arguments) {
  if (!arguments.has("time-unit")) return std::nullopt;
  return std::array{1.0, 1e-3, 1e-6, 1e-9, 60.0, 3600.0}[arguments.choice(
      "time-unit", {"s", "ms", "us", "ns", "min", "h"})];
}

ImportOptions import_options_of(const Arguments& arguments) {
  ImportOptions options{.seconds_per_time_unit = seconds_per_time_unit(arguments),
                        .table = table_options_of(arguments)};
  if (const auto period = arguments.text("period")) {
    const double seconds = parse_duration(*period);
    if (!(seconds > 0 && seconds < 1e6))
      throw UsageError("--period takes the time of one sample, such as 2ms");
    options.sample_period_s = seconds;
  }
  return options;
}

/// A source, and what came of reading it.
struct ImportJob {
  Recognised claim;
  Origin origin;
  std::uintmax_t bytes = 0;
  std::vector<std::pair<PackedTrial, Tags>> trials;  // with the tags that the user did not type
  std::vector<std::string> notes;
  std::string failure;
};

class Import {
 public:
  explicit Import(const Arguments& arguments)
      : labels_(labels_of(arguments)),
        store_path_(store_options(arguments).path),
        options_(import_options_of(arguments)),
        tag_from_path_(arguments.has("tag-from-path")),
        queue_(store_options(arguments),
               arguments.has("replace") ? SameContent::replace_outdated : SameContent::skip, "Imported",
               Inbox::of(arguments)) {}

  int run(const std::vector<std::string>& paths) {
    const RunSearch search{.on_run = [this](const Recognised& claim) { import(claim); },
                           .on_failure =
                               [this](const std::string& message) {
                                 read_small_files();
                                 fail(message);
                               },
                           .on_note =
                               [this](const std::string& note) {
                                 read_small_files();
                                 notes_.push_back(note);
                               },
                           .show_progress =
                               [](const std::string& path, const std::function<void(Progress*)>& work) {
                                 ProgressBar bar(path);
                                 work(&bar.progress);
                               },
                           .make_folder = make_scratch_folder,
                           .store_path = store_path_,
                           .tries_all_formats = options_.sample_period_s || options_.table != TableOptions{}};
    for (const std::string& path : paths) {
      queue_.keep_storing();
      find_runs(path, search);
    }
    read_small_files();
    queue_.finish();
    print_notes(notes_);
    return status_;
  }

 private:
  void import(const Recognised& claim) {
    std::error_code no_file;
    ImportJob job{claim, origin_of(claim), std::filesystem::file_size(claim.source.path, no_file)};
    if (!sources_.insert(job.origin.source).second) return;  // a shell pattern names each file of one trial
    // A small file keeps only one core busy. An archive's members are gone once the search has left it.
    constexpr std::uintmax_t small = 1U << 20;
    if (claim.importer->reads_side_by_side && job.bytes < small && claim.shown_path == claim.source.path) {
      small_files_.push_back(std::move(job));
      if (small_files_.size() >= 2 * thread_limit()) read_small_files();
      return;
    }
    read_small_files();
    queue_.keep_storing();
    {
      ProgressBar bar(claim.shown_path);
      read(job, &bar.progress);
    }
    hand_on(job);
  }

  void read_small_files() {
    if (small_files_.empty()) return;
    queue_.keep_storing();
    std::vector<ImportJob*> largest_first;
    for (ImportJob& job : small_files_) largest_first.push_back(&job);
    std::ranges::sort(largest_first, std::greater(), &ImportJob::bytes);
    parallel_for(largest_first.size(), [&](std::size_t at) { read(*largest_first[at], nullptr); });
    for (ImportJob& job : std::exchange(small_files_, {})) hand_on(job);
  }

  void read(ImportJob& job, Progress* progress) const {
    const std::string& path = job.claim.shown_path;
    try {
      ImportOptions options = options_;
      options.progress = progress;
      options.is_for_packing = true;
      NamedRuns found = read_runs(job.claim, options);
      reading(path, [&] { pack_runs(found.runs, job); });
      for (const std::string& note : found.notes) job.notes.push_back(fmt::format("{}: {}", path, note));
    } catch (const Error& error) {
      job.failure = error.what();
    } catch (const std::bad_alloc&) {
      job.failure = path + ": out of memory; check that it is not damaged, or import it where there is more";
    }
  }

  /// All of a file's runs or none: they enter the queue together, and so share a transaction.
  void hand_on(ImportJob& job) {
    notes_.insert(notes_.end(), job.notes.begin(), job.notes.end());
    if (!job.failure.empty()) return fail(job.failure);
    for (auto& [trial, found] : job.trials) queue_.add(job.claim.shown_path, std::move(trial), found);
  }

  void pack_runs(std::vector<NamedRun>& runs, ImportJob& job) const {
    const Tags of_path = tag_from_path_ ? tags_from_path(job.origin.source) : Tags{};
    if (tag_from_path_ && of_path.empty())
      job.notes.push_back(job.claim.shown_path +
                          ": the path spells no tag, such as p27, ranks-4 or compiler=gcc");
    for (NamedRun& run : runs) {
      Tags found = std::move(run.tags);
      found.insert(of_path.begin(), of_path.end());
      std::erase_if(found, [&](const auto& tag) { return labels_.tags.contains(tag.first); });
      TrialLabels labels = labels_;
      labels.tags.insert(found.begin(), found.end());
      Origin own = job.origin;
      if (runs.size() > 1) own.name += fmt::format("-{}", run.number);
      if (!run.name.empty()) own.name = run.name;
      job.trials.emplace_back(pack_and_label(std::move(run.trial), labels, own), std::move(found));
    }
  }

  void fail(const std::string& message) {
    // After Ctrl-C, unpacked files vanish under their reader.
    if (!signal_cancellation().is_requested()) print_error(message);
    status_ = exit_status::failed;
  }

  TrialLabels labels_;
  std::string store_path_;
  ImportOptions options_;
  bool tag_from_path_;
  std::set<std::string> sources_;
  std::vector<ImportJob> small_files_;  // still to be read
  std::vector<std::string> notes_;
  int status_ = exit_status::done;
  ImportQueue queue_;
};

int run_import(const Arguments& arguments) {
  prefer_huge_pages();
  return Import(arguments).run(arguments.operands);
}

Command describe_import() {
  return {
      .name = "import",
      .topic = Topic::collect,
      .operands = "PATH...",
      .most_operands = any_number,
      .summary = "Store profiles and traces, a trial for each run",
      .details =
          "It reads: " + list_of_formats() +
          ".\n"
          "It recognises a format by its content. A file may be compressed by gzip, xz, zstd or bzip2. A "
          "folder, or a tar or zip archive, gives a trial for each run in it. A trial is named after its "
          "file or folder, without the extension.\n"
          "A table gives a trial for each run in its rows. Usual headings, such as time, rank and region, "
          "need no option, and the other columns become tags.\n"
          "A run that the experiment already holds is skipped. If one path cannot be read, the others are "
          "still imported.",
      .options =
          label_options() + inbox_option() +
          Options{
              {"tag-from-path", "",
               "take tags from the names in each path, such as lulesh.p27.size30.r1 or compiler=gcc"},
              {"replace", "",
               "store again what an older perfvault has stored, with the same id, name and tags"},
              {"time-unit", "UNIT",
               "the unit of times in a Paje trace, a table or an old Caliper file: s, ms, us, ns, min or h"},
              {"period", "TIME", "the time that one count of folded stacks stands for, such as 2ms"}} +
          table_options(),
      .examples =
          {"perfvault import --app gromacs --experiment strong runs/*.ppk",
           "perfvault import --app solver --experiment nightly --tag commit=4f2a9c1 hpctoolkit-database",
           "perfvault import --inbox /project/inbox --app solver --tag job=4711 profiles",
           "perfvault import --app lulesh --experiment sweep --tag-from-path runs.tar.gz",
           "perfvault import --app solver --time-column elapsed --time-unit ms times.csv"},
      .run = run_import};
}

const Registration import_command(describe_import);

}  // namespace
}  // namespace perfvault
