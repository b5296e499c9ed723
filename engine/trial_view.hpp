#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// One stored trial. Each list is read when it is first asked for, and kept.
class TrialView {
 public:
  TrialView(StoreReader& reader, TrialInfo info) : reader_(reader), info_(std::move(info)) {}
  TrialView(const TrialView&) = delete;
  TrialView& operator=(const TrialView&) = delete;

  StoreReader& reader() const { return reader_; }
  const TrialInfo& info() const { return info_; }

  const std::vector<Thread>& threads();
  const std::vector<Event>& events();
  const std::vector<StoredMetric>& metrics();
  const Tags& tags();

 private:
  StoreReader& reader_;
  TrialInfo info_;
  std::optional<std::vector<Thread>> threads_;
  std::optional<std::vector<Event>> events_;
  std::optional<std::vector<StoredMetric>> metrics_;
  std::optional<Tags> tags_;
};

/// Runs `analyse` on each trial. Those for which it throws NotAvailable are left out, and named in `notes`;
/// if that is all of them, the first one's exception is passed on.
void for_each_available(StoreReader& reader, const std::vector<TrialInfo>& trials,
                        std::vector<std::string>& notes, const std::function<void(TrialView&)>& analyse);

/// By application, experiment and processors; equal ones keep their order.
std::vector<TrialInfo> by_size(std::vector<TrialInfo> trials);

/// Adds the notes that are not there yet.
void add_notes(std::vector<std::string>& notes, const std::vector<std::string>& more);

}  // namespace perfvault
