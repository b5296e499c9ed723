#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "importers/common/input.hpp"
#include "schema/trial.hpp"

namespace perfvault::hpctoolkit {

/// A file's name as hpcprof spells it: in lower case, and without ".gz" or the like.
std::string plain_name(std::string_view name);

struct Database {
  std::string folder;
  std::vector<std::string> entries;  // sorted
  Progress* progress = nullptr;

  std::string path(std::string_view entry) const { return folder + "/" + std::string(entry); }
  /// The entry with this plain name, or nothing.
  std::string_view find(std::string_view name) const;
  void expect(std::uint64_t bytes) const;
  void advance(std::uint64_t bytes) const;
};

/// `xml` is the entry that holds the tree: experiment.xml, unless it was renamed.
Trial read_legacy(const Database& database, const std::string& xml);
Trial read_v4(const Database& database);

}  // namespace perfvault::hpctoolkit
