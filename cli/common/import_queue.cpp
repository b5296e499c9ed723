#include "cli/common/import_queue.hpp"

#include <fmt/core.h>
#include <utility>

#include "cli/common/output.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// They bound a batch's memory, and how long it holds the lock.
constexpr std::uint64_t cells_per_batch = 1U << 20;
constexpr std::size_t trials_per_batch = 256;

/// The end of the process gives a large trial's memory back much sooner than freeing it piece by piece.
void leave_to_exit(std::vector<PackedTrial> trials) {
  [[maybe_unused]] static const auto* volatile kept = new std::vector<PackedTrial>(std::move(trials));
}

std::string spelled_tags(const Tags& tags) {
  std::vector<std::string> texts;
  for (const auto& [key, value] : tags) texts.push_back(fmt::format("{}={}", key, value));
  return join(texts, ", ");
}

}  // namespace

void ImportQueue::add(const std::string& path, PackedTrial packed, const Tags& tags_to_show) {
  const TrialInfo& info = packed.info;
  Entry entry{.path = path, .shown_tags = spelled_tags(tags_to_show), .tags = packed.tags};
  if (info.date_source == "given") entry.given_date = info.started_at;
  for (const Note& note : packed.trial.notes)
    entry.notes.push_back(fmt::format("{}: {}", path, note.message));
  waiting_.cells +=
      info.has_trace ? cells_per_batch
                     : (info.thread_count() + 16) * packed.trial.events.size() * packed.trial.metrics.size();
  waiting_.entries.push_back(std::move(entry));
  waiting_.trials.push_back(std::move(packed));
}

void ImportQueue::keep_storing() {
  if (storing_.valid()) {
    const bool has_room = waiting_.cells < cells_per_batch && waiting_.trials.size() < trials_per_batch;
    if (has_room && storing_.wait_for(std::chrono::seconds(0)) != std::future_status::ready) return;
    print(storing_.get());
  }
  if (waiting_.trials.empty()) return;
  const auto batch = std::make_shared<Batch>(std::exchange(waiting_, {}));
  const auto work = [this, batch] { return store(*batch); };
  try {
    storing_ = std::async(std::launch::async, work);
  } catch (const std::system_error&) {  // at the user's limit of processes
    print(work());
  }
}

void ImportQueue::finish() {
  if (storing_.valid()) print(storing_.get());
  if (!waiting_.trials.empty()) print(store(waiting_));
  leave_to_exit(std::move(waiting_.trials));
}

std::vector<Stored> ImportQueue::deliver(std::span<PackedTrial> trials) {
  if (inbox_) return inbox_->add(trials);
  // Made only now, so that bad input leaves no empty store behind.
  if (!store_) store_.emplace(options_, Access::create_by_writing);
  return add_trials(*store_, trials, policy_);
}

std::vector<ImportQueue::Report> ImportQueue::store(Batch& batch) {
  const std::vector<Stored> all = deliver(batch.trials);
  std::vector<Report> reports;
  for (std::size_t at = 0; at < all.size(); ++at) {
    const Entry& entry = batch.entries[at];
    std::string line = inbox_ ? queued_line(all[at].info, inbox_->folder())
                              : stored_line(all[at], entry.path, all[at].is_replaced ? "Replaced" : verb_);
    if (all[at].is_new && !entry.shown_tags.empty())
      line.insert(line.size() - 1, "; " + terminal_safe(entry.shown_tags));
    reports.push_back(
        {line, all[at].is_new ? entry.notes : about_skipping(entry, all[at]), entry.once_stored});
  }
  return reports;
}

/// The same content with another commit's tag is most often a job that did not run, so nothing is
/// overwritten.
std::vector<std::string> ImportQueue::about_skipping(const Entry& entry, const Stored& stored) {
  std::vector<std::string> notes;
  if (stored.is_outdated) {
    notes.push_back(
        fmt::format("{}: an older perfvault stored it, and this one may read it differently; --replace "
                    "stores it again, with the same id, name and tags",
                    entry.path));
  }
  Tags left_out = entry.tags;
  if (!left_out.empty()) {
    const Tags held = store_->read([&](StoreReader& reader) { return reader.tags(stored.info); });
    std::erase_if(left_out, [&](const auto& tag) {
      return held.contains(tag.first) && held.at(tag.first) == tag.second;
    });
  }
  if (!left_out.empty()) {
    notes.push_back(fmt::format(
        "{}: left out {}, since the stored trial keeps its tags; 'perfvault tag @{} KEY=VALUE' sets one",
        entry.path, spelled_tags(left_out), number(stored.info.id)));
  }
  if (entry.given_date && *entry.given_date != stored.info.started_at) {
    notes.push_back(fmt::format("{}: left out --date, since the stored trial keeps its date, {}", entry.path,
                                stored.info.started_at));
  }
  return notes;
}

void ImportQueue::print(const std::vector<Report>& reports) {
  for (const Report& report : reports) {
    print_result(report.line);
    print_notes(report.notes);
    if (report.once_stored) report.once_stored();
  }
}

}  // namespace perfvault
