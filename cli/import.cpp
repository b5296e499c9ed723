#include <fmt/core.h>
#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <set>

#include "cli/filing.hpp"
#include "cli/progress_bar.hpp"
#include "cli/shared_options.hpp"
#include "importers/common/input.hpp"
#include "importers/registry.hpp"
#include "schema/text.hpp"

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

class Import {
 public:
  explicit Import(const Arguments& arguments)
      : filing_(filing_of(arguments)),
        store_options_(store_options(arguments)),
        time_unit_(seconds_per_time_unit(arguments)) {}

  void add(const std::string& path) {
    const Claim claim = recognise(path);
    const Origin origin = origin_of(claim.source);
    if (!sources_.insert(origin.source).second) return;  // a shell pattern names each file of one trial

    auto bar = std::make_unique<ProgressBar>(path);
    Trial trial = read_source(claim, {time_unit_, &bar->progress});
    PackedTrial packed;
    reading(path, [&] { packed = pack_and_label(std::move(trial), filing_, origin); });
    std::vector<std::string> notes;
    for (const Note& note : packed.trial.notes)
      notes.push_back(fmt::format("{}: {}", claim.source.path, note.message));

    // Made only now, so that bad input leaves no empty store behind.
    if (!store_) store_.emplace(store_options_, Access::create);
    const Stored stored = add_trial(*store_, std::move(packed));
    bar.reset();
    print_result(stored_line(stored, claim.source.path));
    if (stored.is_new) print_notes(notes);
  }

 private:
  Filing filing_;
  StoreOptions store_options_;
  std::optional<double> time_unit_;
  std::optional<Store> store_;
  std::set<std::string> sources_;
};

int run(const Arguments& arguments) {
  Import job(arguments);
  int status = exit_status::done;
  for (const std::string& path : arguments.operands) {
    try {
      job.add(path);
    } catch (const StoreError&) {
      throw;
    } catch (const Error& error) {
      print_error(error.what());
      status = exit_status::failed;
    } catch (const std::bad_alloc&) {
      print_error(fmt::format(
          "{}: out of memory; check that it is not damaged, or import it where there is more", path));
      status = exit_status::failed;
    }
  }
  return status;
}

Command describe() {
  return {
      .name = "import",
      .topic = Topic::collect,
      .operands = "PATH...",
      .most_operands = any_number,
      .summary = "Store profiles and traces, a trial for each path",
      .details =
          "A path is a TAU .ppk or tauprofile.xml file, a folder of TAU's profile.* files or MULTI__* "
          "folders, an "
          "HPCToolkit database, a Paje trace (StarPU, SimGrid, EZTrace), or PAPI's papi_hl_output folder. "
          "The "
          "format is told by content, and files may be gzipped. A trial is named after its path, less the "
          "extension.\n"
          "What the experiment holds already is skipped. A bad path is named and the others are imported.",
      .options =
          filing_options() +
          Options{{"time-unit", "UNIT", "a Paje trace's unit: s, ms, us or ns (default: its producer's)"}},
      .examples =
          {"perfvault import --app gromacs --experiment strong runs/*.ppk",
           "perfvault import --app solver --experiment nightly --tag commit=4f2a9c1 hpctoolkit-database"},
      .run = run};
}

const Registration registration(describe);

}  // namespace
}  // namespace perfvault
