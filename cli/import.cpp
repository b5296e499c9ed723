#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <future>
#include <set>

#include "cli/common/huge_pages.hpp"
#include "cli/common/labels.hpp"
#include "cli/common/progress_bar.hpp"
#include "cli/common/shared_options.hpp"
#include "importers/common/input.hpp"
#include "importers/registry.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

Origin origin_of(const Source& source) {
  std::filesystem::path path = std::filesystem::absolute(source.path).lexically_normal();
  if (!path.has_filename()) path = path.parent_path();
  std::filesystem::path name = path.filename();
  if (!source.is_folder) {
    if (lower_case(name.extension().string()) == ".gz") name = name.stem();
    // The end of "run-1.5" is no extension.
    if (!parse_real(name.extension().string())) name = name.stem();
  }
  struct stat status {};
  stat(source.path.c_str(), &status);
  return {path, name.empty() ? "trial" : name, std::int64_t{status.st_mtime} * 1'000'000};
}

std::optional<double> seconds_per_time_unit(const Arguments& arguments) {
  if (!arguments.has("time-unit")) return std::nullopt;
  return std::array{1.0, 1e-3, 1e-6, 1e-9}[arguments.choice("time-unit", {"s", "ms", "us", "ns"})];
}

/// What came of a path: a trial, or why there is none.
struct Prepared {
  std::string path;
  std::optional<PackedTrial> packed;
  std::string failure;
};

/// The end of the process gives a large trial's memory back much sooner than freeing it piece by piece.
void leave_to_exit(PackedTrial packed) {
  [[maybe_unused]] static const PackedTrial* volatile kept = new PackedTrial(std::move(packed));
}

class Import {
 public:
  explicit Import(const Arguments& arguments)
      : labels_(labels_of(arguments)),
        store_options_(store_options(arguments)),
        time_unit_(seconds_per_time_unit(arguments)) {}

  /// Each path is read while the one before it waits for the lock and the disk.
  int run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      Prepared prepared = prepare(path);
      finish_storing();
      if (prepared.packed) start_storing(prepared.path, std::move(*prepared.packed), &path == &paths.back());
      if (prepared.failure.empty()) continue;
      print_error(prepared.failure);
      status_ = exit_status::failed;
    }
    finish_storing();
    return status_;
  }

 private:
  Prepared prepare(const std::string& path) try {
    const Recognised claim = recognise(path);
    const Origin origin = origin_of(claim.source);
    if (!sources_.insert(origin.source).second) return {};  // a shell pattern names each file of one trial

    ProgressBar bar(path);
    Trial trial = read_source(claim, {time_unit_, &bar.progress});
    Prepared prepared{claim.source.path};
    reading(path, [&] { prepared.packed = pack_and_label(std::move(trial), labels_, origin); });
    return prepared;
  } catch (const Error& error) {
    return {.failure = error.what()};
  } catch (const std::bad_alloc&) {
    return {.failure =
                path + ": out of memory; check that it is not damaged, or import it where there is more"};
  }

  void start_storing(const std::string& path, PackedTrial packed, bool is_last) {
    path_ = path;
    notes_.clear();
    for (const Note& note : packed.trial.notes) notes_.push_back(fmt::format("{}: {}", path, note.message));
    const auto store = [this, is_last](PackedTrial trial) {
      // Made only now, so that bad input leaves no empty store behind.
      if (!store_) store_.emplace(store_options_, Access::create);
      Stored stored = add_trial(*store_, trial);
      if (is_last) leave_to_exit(std::move(trial));
      return stored;
    };
    storing_ = std::async(is_last ? std::launch::deferred : std::launch::async, store, std::move(packed));
  }

  void finish_storing() {
    if (!storing_.valid()) return;
    const Stored stored = storing_.get();
    print_result(stored_line(stored, path_));
    if (stored.is_new) print_notes(notes_);
  }

  TrialLabels labels_;
  StoreOptions store_options_;
  std::optional<double> time_unit_;
  std::set<std::string> sources_;
  int status_ = exit_status::done;
  std::optional<Store> store_;
  std::string path_;  // of the trial that is being stored
  std::vector<std::string> notes_;
  std::future<Stored> storing_;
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
      .summary = "Store profiles and traces, a trial for each path",
      .details =
          "A path is a TAU .ppk or tauprofile.xml file, a folder of TAU's profile.* files or MULTI__* "
          "folders, an HPCToolkit database, a Paje trace (StarPU, SimGrid, EZTrace), or PAPI's "
          "papi_hl_output folder. The format is told by content, and files may be gzipped. A trial is named "
          "after its path, less the extension.\n"
          "What the experiment holds already is skipped. A bad path is named and the others are imported.",
      .options =
          label_options() +
          Options{{"time-unit", "UNIT", "a Paje trace's unit: s, ms, us or ns (default: its producer's)"}},
      .examples =
          {"perfvault import --app gromacs --experiment strong runs/*.ppk",
           "perfvault import --app solver --experiment nightly --tag commit=4f2a9c1 hpctoolkit-database"},
      .run = run_import};
}

const Registration import_command(describe_import);

}  // namespace
}  // namespace perfvault
