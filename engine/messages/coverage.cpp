#include "engine/messages/coverage.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <set>

#include "engine/diagnosis/phrases.hpp"
#include "engine/messages/collectives.hpp"
#include "engine/processors.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

bool receives_and_blocks(std::string_view function) {
  return function == "recv" || function == "mrecv" || function.starts_with("sendrecv");
}

/// Functions that may wait for another rank, but in none of the seven states.
bool waits_otherwise(std::string_view function) {
  return function == "probe" || function == "mprobe" || function == "win_fence" || function == "win_wait" ||
         function.starts_with("neighbor_") || (function.starts_with('i') && wait_kind_of(function.substr(1)));
}

}  // namespace

CoverageCheck::CoverageCheck(const MpiTrace& trace)
    : trace_(trace), has_rows_(trace.trial().events().size() + 1) {
  coverage_.communicates.resize(trace.trial().threads().size());
}

bool CoverageCheck::add(const Link& link) {
  if (!is_message(link)) return false;
  if (!is_matched(link) || link.from.thread == whole_trial || link.to.thread == whole_trial) {
    ++coverage_.unmatched;
    return false;
  }
  if (link.from.posted_in == no_event || link.to.completed_in == no_event) {
    ++outside_calls_;
    return false;
  }
  coverage_.communicates[link.from.thread] = coverage_.communicates[link.to.thread] = true;
  has_rows_[slot(link.to.completed_in)] = true;
  is_seen_[index_of(WaitKind::late_sender)] = true;
  if (link.from.completed_ns != no_time && link.to.posted_ns != no_time)
    is_seen_[index_of(WaitKind::late_receiver)] = true;
  return true;
}

void CoverageCheck::add(const Collective& row) {
  has_rows_[slot(row.member.posted_in)] = true;
  const auto kind = wait_kind_of(row.kind);
  if (!kind || row.member.thread == whole_trial) return;
  coverage_.communicates[row.member.thread] = true;
  is_seen_[index_of(*kind)] = true;
}

MessageCoverage CoverageCheck::finish() {
  TrialView& trial = trace_.trial();
  if (std::ranges::count(is_seen_, true) == 0) {
    if (outside_calls_ + coverage_.unmatched == 0) throw NotAvailable(without_messages(trial.info()));
    throw NotAvailable(
        fmt::format("no message of {} leads from one MPI call to another, so this is not available",
                    trial.info().label()));
  }

  ByWaitKind<bool> may_wait{};
  bool has_messages = is_seen_[index_of(WaitKind::late_sender)] || outside_calls_ + coverage_.unmatched > 0;
  std::set<std::string> unexamined, examined;
  for (EventIndex path = 0; path < trial.events().size(); ++path) {
    const std::string& function = trace_.function(path);
    const auto kind = wait_kind_of(function);
    if (kind) may_wait[index_of(*kind)] = true;
    has_messages = has_messages || receives_and_blocks(function) || function == "irecv";
    if (kind || receives_and_blocks(function) || waits_otherwise(function))
      (has_rows_[slot(path)] && !waits_otherwise(function) ? examined : unexamined)
          .insert(trace_.label(trace_.region(path)));
  }
  may_wait[index_of(WaitKind::late_sender)] = may_wait[index_of(WaitKind::late_receiver)] = has_messages;
  for (std::size_t kind = 0; kind < wait_kinds.size(); ++kind)
    coverage_.is_hidden[kind] = may_wait[kind] && !is_seen_[kind];

  coverage_.notes = trial_warnings(trial);
  for (const std::string& name : examined) unexamined.erase(name);
  if (!unexamined.empty()) {
    coverage_.notes.push_back(
        fmt::format("The trace names no partners for {}, so waiting there is not found.",
                    list_phrase({unexamined.begin(), unexamined.end()})));
  }
  if (outside_calls_ > 0)
    coverage_.notes.push_back(
        fmt::format("Left out {} outside MPI calls.", counted(outside_calls_, "message")));
  if (trace_.has_shifted_clocks()) {
    coverage_.notes.push_back(
        fmt::format("The ranks' clocks disagreed, and were shifted at import; {} says by how much.",
                    mention_command("show")));
  }
  return std::move(coverage_);
}

}  // namespace perfvault
