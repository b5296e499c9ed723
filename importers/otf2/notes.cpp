#include "importers/otf2/notes.hpp"

#include <algorithm>
#include <utility>

#include "schema/base/text.hpp"

namespace perfvault::otf2 {
namespace {

/// Adds the note unless `count` is 0. In `text`, "{}" stands for the count with its noun.
void note_count(Trial& trial, Severity severity, std::size_t count, std::string_view noun, std::string text) {
  if (count == 0) return;
  text.replace(text.find("{}"), 2, counted(count, noun));
  trial.notes.push_back({severity, std::move(text)});
}

std::string in_seconds(const Recording& recording, double ticks) {
  return fmt::format("{:.3g} s", ticks / static_cast<double>(recording.definitions.ticks_per_second));
}

}  // namespace

void note_records(const Recording& recording, Trial& trial) {
  using enum Severity;
  const Oddities& seen = recording.oddities;
  // EZTrace swaps the last two leaves of a thread, which moves next to no time.
  const Severity mismatch =
      seen.ticks_after_mismatch > 1e-3 * static_cast<double>(recording.span.last - recording.span.first)
          ? warning
          : info;
  note_count(trial, warning, seen.missing_records, "record",
             "The event files lack {} that the definitions announce, so the trace may be cut short.");
  note_count(trial, warning, seen.steps_back, "record",
             "Time steps back at {}; it is taken to stand still until the clock has caught up.");
  note_count(trial, mismatch, seen.mismatched_leaves, "case",
             "In {}, a thread leaves another region than its innermost, such as " + seen.first_mismatch +
                 "; the innermost is closed.");
  note_count(trial, warning, seen.leaves_of_nothing, "leave", "Skipped {} where no region was open.");
  note_count(trial, warning, seen.left_open, "region",
             "Closed {} that the trace never leaves, each at its thread's last record.");
  note_count(
      trial, warning, seen.pauses, "time",
      "The measurement was switched off {} over all threads; calls and messages during those pauses are "
      "missing.");
  note_count(trial, warning, seen.buffer_flushes, "time",
             "The tracer stopped {} to write its buffers, for " + in_seconds(recording, seen.flush_ticks) +
                 " in all, which makes other ranks wait; give it more memory (SCOREP_TOTAL_MEMORY) or filter "
                 "short functions.");
  note_count(
      trial, info, seen.samples, "sample",
      "The trace has {} of call stacks. Each stack counts until the next record, so times and calls of "
      "functions that are only sampled are estimates.");
  note_count(
      trial, info, seen.task_switches, "time",
      "Threads switch tasks {}. A task's regions lie under the region in which its thread took it up.");
  note_count(trial, info, seen.one_sided_transfers, "one-sided transfer",
             "Not stored as messages: {}, so no wait for one is found.");
  note_count(trial, info, seen.unknown_records, "record",
             "Not stored: {} of kinds that the installed OTF2 library does not know.");
}

void note_messages(const Oddities& oddities, const MessageCounts& counts, std::size_t ragged_instances,
                   Trial& trial) {
  using enum Severity;
  note_count(trial, warning, counts.unmatched_sends, "send",
             "No receive matches {}; waits for such messages cannot be found.");
  note_count(trial, warning, counts.unmatched_receives, "receive",
             "No send matches {}; waits for such messages cannot be found.");
  note_count(trial, warning, oddities.receives_never_completed, "receive request",
             "The trace never completes {}, so their senders are unknown; EZTrace records no completions.");
  note_count(trial, info, oddities.sends_never_completed, "send request",
             "The trace never completes {}, so no late receiver is found for them.");
  note_count(trial, warning, oddities.receives_never_posted, "receive request",
             "The trace completes {} on a thread that never posted them; they count as posted where they "
             "complete.");
  note_count(
      trial, warning, counts.unequal_lengths, "message",
      "The send and the receive of {} differ in length, so records may be missing and messages wrongly "
      "matched.");
  note_count(trial, info, oddities.cancelled_requests, "cancelled request", "Left out {}.");
  note_count(trial, info, oddities.without_peer, "MPI record",
             "Left out {} without a communicator or a peer, such as those for MPI_PROC_NULL.");
  note_count(
      trial, warning, ragged_instances, "collective operation",
      "In {}, a member is missing, or the members differ on the operation or its root; waits there are "
      "not reliable.");
  note_count(
      trial, warning, oddities.nonblocking_collectives, "call",
      "Non-blocking collective operations ({}) are stored only as regions, so no wait for one is found.");
  note_count(trial, warning, oddities.intercommunicator_collectives, "call",
             "No wait is found in collective operations on intercommunicators ({}).");
  note_count(trial, info, oddities.further_mpi_threads.size(), "thread",
             "Besides the ranks' main threads, MPI is called on {}.");
}

void note_clocks(const Recording& recording, const ClockShifts& shifts, const MessageCounts& counts,
                 const Dependencies& dependencies, Trial& trial) {
  const std::size_t violations = dependencies.violations();
  const auto evidence = [&](std::size_t early_messages) {
    std::vector<std::string> parts;
    if (early_messages > 0)
      parts.push_back(counted(early_messages, "message") + " received before being sent");
    if (violations > 0) {
      parts.push_back(counted(violations, "case") +
                      " of a rank leaving a collective operation before one that it needs has entered");
    }
    return "The ranks' clocks disagree: the trace has " + join(parts, ", and ") + ". ";
  };

  const auto largest = std::ranges::max_element(shifts.by_rank);
  if (*largest > 0) {
    trial.notes.push_back(
        {Severity::info,
         evidence(shifts.early_messages) +
             fmt::format("Each rank's times are shifted by the least constant that repairs this, at most {} "
                         "(rank {}).",
                         in_seconds(recording, static_cast<double>(*largest)),
                         largest - shifts.by_rank.begin())});
  } else if (counts.early + violations > 0) {
    Tick most = counts.most_early;
    dependencies.for_each_need(shifts.by_rank,
                               [&](Rank, Rank, Tick late_by) { most = std::max(most, late_by); });
    trial.notes.push_back(
        {Severity::warning,
         evidence(counts.early) +
             fmt::format("{}, so nothing is shifted, and a wait may be off by {} or more.",
                         recording.has_clock_offsets ? "The tracer has corrected them already"
                                                     : "No constant for each rank repairs this",
                         in_seconds(recording, static_cast<double>(most)))});
  }
}

}  // namespace perfvault::otf2
