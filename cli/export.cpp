#include <fmt/core.h>

#include <filesystem>
#include <utility>

#include "cli/common/shared_options.hpp"
#include "engine/profile/cell_rows.hpp"
#include "importers/tau/tau.hpp"
#include "reports/chrome_trace.hpp"
#include "reports/table/render.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"
#include "schema/store/trial_writer.hpp"

namespace perfvault {
namespace {

void to_ppk(const Arguments& arguments, const std::string& path) {
  bool has_trace = false;
  const Trial trial = read_trial_view(arguments, [&](TrialView& view) {
    has_trace = view.info().has_trace;
    return read_trial(view.reader(), view.info());
  });
  for (const Note& note : tau::write_ppk(trial, path)) print_notes({note.message});
  if (has_trace) print_notes({"A PPK file holds no trace; export to .json or .db to keep it."});
}

void to_csv(const Arguments& arguments, const std::string& path) {
  const auto kind = static_cast<EventKind>(arguments.choice("kind", {"region", "path", "overlay"}));
  OutputFile file(path);
  bool has_heading = false;
  read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
    cell_rows(reader, trials, kind, [&](const Table& rows) {
      const std::string text = render_table(rows, TableFormat::csv);
      file.write(std::string_view(text).substr(std::exchange(has_heading, true) ? text.find('\n') + 1 : 0));
    });
  });
  file.commit();
}

void to_chrome_trace(const Arguments& arguments, const std::string& path) {
  read_trial_view(arguments, [&](TrialView& trial) { write_chrome_trace(trial, path); });
}

void to_store(const Arguments& arguments, const std::string& path) {
  if (std::filesystem::exists(path)) {
    throw Error(fmt::format(
        "{} exists, and may be someone's archive; name a new file, and merge that into it", path));
  }
  const Selection selection = selection_of(arguments);
  Store source(store_options(arguments), Access::read);
  OutputFile file(path);
  {
    Store target({file.temporary_path()}, Access::create);
    for (const TrialInfo& trial :
         source.read([&](StoreReader& reader) { return select_trials(reader, selection); })) {
      const Stored stored =
          add_trial(target, source.read([&](StoreReader& reader) { return read_packed(reader, trial); }));
      if (!stored.is_new)
        print_notes({fmt::format("{} is left out: it has the content of {}.", trial.label(),
                                 stored.info.full_name())});
    }
  }
  file.commit();
}

auto writer_for(const Arguments& arguments, const std::string& path) {
  const std::string extension = lower_case(std::filesystem::path(path).extension().string());
  const std::string format =
      lower_case(arguments.text("format").value_or(extension.empty() ? "" : extension.substr(1)));
  if (arguments.has("kind") && format != "csv") throw UsageError("--kind goes with CSV only");
  if (format == "ppk") return to_ppk;
  if (format == "csv") return to_csv;
  if (format == "json") return to_chrome_trace;
  if (format == "db" || format == "sqlite") return to_store;
  throw UsageError(
      fmt::format("cannot tell what to write to '{}'; end its name in .ppk, .csv, .json or .db, or give one "
                  "of those to --format",
                  path));
}

int run_export(const Arguments& arguments) {
  const auto path = arguments.text("output");
  if (!path) throw UsageError("name the file to write with -o FILE");
  writer_for(arguments, *path)(arguments, *path);
  return exit_status::done;
}

Command describe_export() {
  return {.name = "export",
          .topic = Topic::keep,
          .operands = "TRIALS -o FILE",
          .summary = "Write trials to a PPK, CSV or Chrome trace file, or to a new store",
          .details =
              "The file's extension says which. .ppk is one trial's profile, for TAU's tools. .csv is a row "
              "for each thread, region and metric. .json is one trial's trace, for Perfetto. .db is a new "
              "store with all that the trials hold.",
          .options = Options{{"output", "FILE", "the file to write", false, 'o'},
                             {"format", "FORMAT", "ppk, csv, json or db, in place of the extension"},
                             {"kind", "KIND", "for CSV: region (default), path or overlay"}} +
                     selection_options(),
          .examples = {"perfvault export gromacs/strong/256 -o 256.ppk",
                       "perfvault export gromacs/strong -o for-support.db"},
          .run = run_export};
}

const Registration export_command(describe_export);

}  // namespace
}  // namespace perfvault
