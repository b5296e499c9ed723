#include "recorder/record.hpp"

#include <fmt/core.h>

#include <csignal>
#include <filesystem>
#include <set>

#include "cli/common/labels.hpp"
#include "cli/common/sampling_options.hpp"
#include "cli/common/shared_options.hpp"
#include "cli/inbox/inbox.hpp"
#include "recorder/wrap.hpp"

namespace perfvault {
namespace {

class Recorder {
 public:
  explicit Recorder(const Arguments& arguments)
      : labels_(labels_of(arguments)),
        runs_(arguments.count("repeat", 1).value_or(1)),
        keep_failed_(arguments.has("keep-failed")),
        options_{.command = arguments.operands,
                 .counters = counters_of(arguments),
                 .frequency = sampling_frequency(arguments)},
        inbox_(Inbox::of(arguments)) {
    if (inbox_) {
      options_.shared_folder = inbox_->folder();
    } else {
      store_.emplace(store_options(arguments), Access::create);
      store_->write([](StoreReader&) {});  // a store that takes no writes must not waste a run
      options_.shared_folder = std::filesystem::absolute(store_->path()).parent_path();
    }
    if (const auto folder = arguments.text("folder")) options_.shared_folder = *folder;
    options_.warn = [this](const Note& note) { tell_once(note); };
  }

  int run() {
    for (std::size_t run = 1; run <= runs_; ++run) {
      recorder::Recording recording = recorder::record(options_);
      if (runs_ > 1) recording.trial.metadata.push_back({"repetition", std::to_string(run)});
      if (!recording.failure.empty()) return fail(std::move(recording));
      store(std::move(recording), labels_);
    }
    return exit_status::done;
  }

 private:
  static std::optional<std::size_t> sampling_frequency(const Arguments& arguments) {
    if (arguments.has("profile")) return frequency_of(arguments).value_or(recorder::default_frequency);
    if (arguments.has("frequency")) throw UsageError("--frequency goes with --profile");
    return std::nullopt;
  }

  void tell_once(const Note& note) {
    if (note.severity == Severity::warning && told_.insert(note.message).second) print_notes({note.message});
  }

  static void remove_rank_files(const recorder::Recording& recording) {
    std::error_code ignored;
    if (!recording.rank_folder.empty()) std::filesystem::remove_all(recording.rank_folder, ignored);
  }

  void store(recorder::Recording recording, const TrialLabels& labels) {
    const Origin origin{recording.command_line, recording.program, recording.ending.started_us};
    PackedTrial packed = pack_and_label(std::move(recording.trial), labels, origin);
    const std::vector<Note> notes = packed.trial.notes;
    try {
      fmt::print(stderr, "{}",
                 inbox_ ? queued_line(inbox_->add({&packed, 1}).front().info, inbox_->folder())
                        : stored_line(add_trial(store_.value(), packed), origin.source, "Recorded"));
    } catch (const std::exception&) {
      if (!recording.rank_folder.empty())
        print_notes(
            {fmt::format("The ranks' files are kept, and can be imported: {}", recording.rank_folder)});
      throw;
    }
    remove_rank_files(recording);
    for (const Note& note : notes) tell_once(note);
  }

  /// A run that stopped early would pass for a fast one, so it is stored only on request.
  int fail(recorder::Recording recording) {
    const recorder::Ending ending = recording.ending;
    const std::string what = fmt::format("{} {}", options_.command.front(), recording.failure);
    if (ending.start_error != 0) {
      print_error(what);
    } else if (keep_failed_) {
      TrialLabels labels = labels_;
      labels.tags["exit_status"] = std::to_string(ending.status);
      store(std::move(recording), labels);
    } else {
      remove_rank_files(recording);
      print_error(what + ", so this run is not stored; --keep-failed would store it");
    }
    if (ending.signal == SIGINT) std::raise(SIGINT);  // only this makes a shell leave its loop
    return ending.status;
  }

  TrialLabels labels_;
  std::size_t runs_;
  bool keep_failed_;
  recorder::RecordOptions options_;
  std::optional<Inbox> inbox_;  // one of these two; last, so that wrong usage makes neither
  std::optional<Store> store_;
  std::set<std::string> told_;
};

Command describe_record() {
  return {
      .name = "record",
      .topic = Topic::collect,
      .operands = "-- COMMAND...",
      .most_operands = any_number,
      .summary = "Run a command, measure it and store the result",
      .details =
          "With --profile, it samples each rank and thread. That gives a call tree, which includes the time "
          "in MPI and OpenMP waits. The program needs no recompiling. Open MPI's command line stays as it "
          "is; with other launchers, put 'perfvault wrap --' before the program.\nWithout it, a run has its "
          "wall time, CPU time, peak memory and page faults, the PAPI counters that this machine can count, "
          "and the program's PAPI high-level regions if it has any. The trial is named after the "
          "program.\nNo shell is involved. The command's input, output, signals and exit status pass "
          "through, and perfvault's own messages go to standard error. A run that fails is not stored, and "
          "ends the repeats.",
      .options = Options{{"profile", "", "sample the call stacks of every rank and thread"}} +
                 sampling_options() +
                 Options{{"folder", "FOLDER",
                          "where the ranks' files go; all nodes must see it (default: the store's folder, or "
                          "the inbox)"},
                         {"repeat", "N", "run it N times, and store a trial for each"},
                         {"keep-failed", "", "store a failed run too, tagged with its exit_status"}} +
                 label_options() + inbox_option(),
      .examples = {"perfvault record --profile --app lammps -- mpirun -np 4 lmp -in in.lj",
                   "perfvault record --app solver --experiment nightly --repeat 5 -- ./solver input.dat",
                   "perfvault record --counters PAPI_TOT_INS,PAPI_L2_DCM -- mpirun -np 4 ./solver"},
      .run = [](const Arguments& arguments) { return Recorder(arguments).run(); }};
}

const Registration record_command(describe_record);

}  // namespace
}  // namespace perfvault
