#pragma once

#include "schema/model.hpp"

namespace perfvault {

/// One key's items on neighbouring threads. The store keeps a row for each run, since a large trial has items
/// by the hundred thousand. Either the threads share the value, as the ranks of a node share its name; or
/// each has a whole number of the same length, such as a process id, and the value is those one after
/// another.
struct MetadataRun {
  std::string key;
  std::string value;
  double number = unknown;  // a shared value, where it is one
  ThreadIndex first_thread = whole_trial;
  std::uint32_t threads = 1;
  std::uint32_t digits = 0;  // of each thread's number; 0 for a shared value
};

/// The trial's own items in their order, then its threads' by key. Texts are made valid UTF-8.
std::vector<MetadataRun> join_runs(std::vector<Metadata> items);

/// The trial's own items, then each thread's.
std::vector<Metadata> split_runs(const std::vector<MetadataRun>& runs);

}  // namespace perfvault
