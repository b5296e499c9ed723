// What is stored.
#pragma once

#include "engine/table.hpp"
#include "engine/trial_view.hpp"

namespace perfvault {

Table list_table(StoreReader& reader, const std::vector<TrialInfo>& trials);

/// One thing known of a trial. Sections come together, in the order trial, metric, tag, metadata, note.
struct Fact {
  std::string section;
  std::string key;
  Value value;
  std::string unit;    // of a number
  std::string detail;  // a metric's description, or how a value varies over threads
};

std::vector<Fact> facts_of(TrialView& trial);
Table facts_table(const TrialInfo& trial, const std::vector<Fact>& facts);

}  // namespace perfvault
