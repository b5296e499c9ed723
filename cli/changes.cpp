#include "cli/common/regression_options.hpp"
#include "reports/figures/history_figure.hpp"

namespace perfvault {
namespace {

void print_for_people(const Changes& found, const Arguments& arguments) {
  Table table = changes_table(found);
  table.notes.clear();
  if (found.changes.empty()) {
    print_result("No changes found.\n");
  } else {
    print_table(table, arguments);
  }
  if (!found.history.region) print_section("Regions that account for them", causes_table(found), arguments);
  print_section("Tags and metadata that changed with them", changed_metadata_table(found), arguments);
  print_notes(found.notes);
}

int run_changes(const Arguments& arguments) {
  const ChangesOptions options = changes_options_of(arguments);
  const auto limit = percent_of(arguments, "fail-above");
  const auto table =
      std::array{changes_table, causes_table,
                 changed_metadata_table}[arguments.choice("by", {"change", "event", "metadata"})];
  const Changes found =
      read_trials(arguments, [&](StoreReader& reader, const std::vector<TrialInfo>& trials) {
        return changes(reader, trials, options);
      });
  if (arguments.has("chart")) save_chart(history_figure(found), arguments);
  if (for_people(arguments) && !arguments.has("by")) {
    print_for_people(found, arguments);
  } else {
    print_table(table(found), arguments);
  }
  return limit ? print_verdict(judge_changes(found, *limit)) : exit_status::done;
}

Command describe_changes() {
  return {
      .name = "changes",
      .operands = "TRIALS...",
      .most_operands = any_number,
      .summary = "When runs got slower or faster, in which regions, and what else changed",
      .details =
          "Each change is listed for the first run after it. Each experiment, processor count and "
          "--group-by group is a series of its own. A new level counts once three runs hold it; "
          "until then they are outliers.\n"
          "--fail-above judges the present state against the best level that a series has held. The "
          "newest run counts by itself if it is beyond noise, and a slowdown that has been mended "
          "does not. To accept a slowdown, start after it with --since.",
      .options =
          Options{{"fail-above", "PERCENT", "exit with status 3 if a series is now worse by more than this"},
                  {"by", "WHAT",
                   "a row a change (default), event (its causes) or metadata (what else changed)"}} +
          series_options() + activity_options() + format_option() + chart_option(),
      .examples = {"perfvault changes ocean/nightly --chart nightly.svg",
                   "perfvault changes ocean/nightly --group-by machine --last 200 --fail-above 5",
                   "perfvault changes ocean/nightly --by event --format csv"},
      .run = run_changes};
}

const Registration changes_command(describe_changes);

}  // namespace
}  // namespace perfvault
