#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <filesystem>
#include <fstream>
#include <utility>

#include "cli/common/shared_options.hpp"
#include "cli/common/signals.hpp"
#include "engine/profile/cell_rows.hpp"
#include "importers/tau/tau.hpp"
#include "reports/chrome_trace.hpp"
#include "reports/folded_stacks.hpp"
#include "reports/table/render.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/temporary.hpp"
#include "schema/base/text.hpp"
#include "schema/store/trial_writer.hpp"
#include "schema/store/user_rules.hpp"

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

void to_folded_stacks(const Arguments& arguments, const std::string& path) {
  const std::string metric = arguments.text("metric").value_or("");
  print_notes(
      read_trial_view(arguments, [&](TrialView& trial) { return write_folded_stacks(trial, metric, path); }));
}

void copy_to_new_store(const Arguments& arguments, const std::string& path) {
  const Selection selection = selection_of(arguments);
  Store source(store_options(arguments), Access::read);
  Store target({.path = path, .cancellation = &signal_cancellation()}, Access::create);
  const auto trials = source.read([&](StoreReader& reader) { return select_trials(reader, selection); });
  const auto rules = source.read(user_rules);
  target.write([&](StoreReader& writer) {
    for (const TrialInfo& trial : trials) {
      PackedTrial packed = source.read([&](StoreReader& reader) { return read_packed(reader, trial); });
      write_trial(target, writer, packed, SameContent::add);
      copy_user_rules(writer, rules, trial.application, trial.application);
    }
  });
}

/// SQLite needs a file, so the store is made in the temporary folder first.
void stream_new_store(const Arguments& arguments, OutputFile& stream) {
  std::ifstream made;
  {
    const PostponedSignals until_removed;
    const TemporaryFolder folder;
    const std::string path = folder.path() + "/export.db";
    copy_to_new_store(arguments, path);
    made.open(path, std::ios::binary);
  }
  for (std::string piece(1U << 20, '\0'); made.read(piece.data(), std::ssize(piece)).gcount() > 0;)
    stream.write(std::string_view(piece).substr(0, static_cast<std::size_t>(made.gcount())));
  if (!made.eof()) throw Error("cannot read the new store back from the temporary folder");
}

void to_store(const Arguments& arguments, const std::string& path) {
  const std::string temporary = OutputFile::temporary_path(path);
  if (!temporary.empty() && std::filesystem::exists(path)) {
    throw Error(fmt::format(
        "{} exists, and may be someone's archive; name a new file, and merge that into it", path));
  }
  OutputFile file(path);
  temporary.empty() ? stream_new_store(arguments, file) : copy_to_new_store(arguments, temporary);
  file.commit();
}

struct ExportFormat {
  std::string_view name;  // also the file's extension
  std::string_view holds;
  void (*write)(const Arguments&, const std::string& path);
  std::string_view other_name;
};

constexpr std::array export_formats{
    ExportFormat{"ppk", "one trial's profile, for TAU's tools", to_ppk},
    ExportFormat{"csv", "a row for each thread, region and metric", to_csv},
    ExportFormat{"json", "one trial's trace, for Perfetto", to_chrome_trace},
    ExportFormat{"folded", "one trial's call stacks, for flame graph tools", to_folded_stacks, "collapsed"},
    ExportFormat{"db", "a new store with all that the trials hold", to_store, "sqlite"}};

/// ".ppk, .csv or .db"
std::string export_format_names(const std::string& prefix) {
  std::vector<std::string> names;
  for (const ExportFormat& format : export_formats) names.push_back(prefix + std::string(format.name));
  return join({names.begin(), names.end() - 1}, ", ") + " or " + names.back();
}

const ExportFormat& export_format(const Arguments& arguments, const std::string& path) {
  const std::string extension = std::filesystem::path(path).extension().string();
  const std::string name =
      lower_case(arguments.text("format").value_or(extension.empty() ? "" : extension.substr(1)));
  if (arguments.has("kind") && name != "csv") throw UsageError("--kind goes with CSV only");
  if (arguments.has("metric") && name != "folded" && name != "collapsed")
    throw UsageError("--metric goes with folded stacks only");
  for (const ExportFormat& format : export_formats) {
    if (!name.empty() && (name == format.name || name == format.other_name)) return format;
  }
  if (path == "-")
    throw UsageError("say what to write to standard output with --format " + export_format_names(""));
  throw UsageError(
      fmt::format("cannot tell what to write to '{}'; end its name in {}, or give one of those to --format",
                  path, export_format_names(".")));
}

int run_export(const Arguments& arguments) {
  const auto path = arguments.text("output");
  if (!path) throw UsageError("name the file to write with -o FILE");
  export_format(arguments, *path).write(arguments, *path);
  return exit_status::done;
}

Command describe_export() {
  std::string details = "The file's extension chooses the format.";
  for (const ExportFormat& format : export_formats)
    details += fmt::format(" .{} is {}.", format.name, format.holds);
  return {.name = "export",
          .topic = Topic::keep,
          .operands = "TRIALS -o FILE",
          .summary = "Write trials to a file for another tool, or to a new store",
          .details = details,
          .options = Options{{"output", "FILE", "the file to write; - is standard output", false, 'o'},
                             {"format", "FORMAT", export_format_names("") + ", in place of the extension"},
                             {"kind", "KIND", "for CSV: region (default), path or overlay"},
                             {"metric", "METRIC", "for folded stacks: what to count (default: time)"}} +
                     selection_options(),
          .examples = {"perfvault export gromacs/strong/256 -o 256.ppk",
                       "perfvault export gromacs/strong -o for-support.db"},
          .run = run_export};
}

const Registration export_command(describe_export);

}  // namespace
}  // namespace perfvault
