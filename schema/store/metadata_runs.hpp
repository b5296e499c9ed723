#pragma once

#include "schema/model.hpp"

namespace perfvault {

/// An item that neighbouring threads share, as the ranks of a node share its name. The store keeps a row for
/// each run, since a large trial has items by the hundred thousand.
struct MetadataRun {
  std::string key;
  std::string value;
  double number = unknown;  // the value, where it is one
  ThreadIndex first_thread = whole_trial;
  std::uint32_t threads = 1;
};

/// The trial's own items in their order, then its threads' by key. Texts are made valid UTF-8.
std::vector<MetadataRun> join_runs(std::vector<Metadata> items);

/// The trial's own items, then each thread's.
std::vector<Metadata> split_runs(const std::vector<MetadataRun>& runs);

}  // namespace perfvault
