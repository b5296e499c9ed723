// Finds the built-in rule for a region.
#pragma once

#include "schema/rules/runtime_names.hpp"

namespace perfvault {

class RuleMatcher {
 public:
  /// `events` are the trial's, among which some rules need a certain region.
  explicit RuleMatcher(std::span<const Event> events) : events_(events) {}

  /// Null if there is none.
  const RuntimeRule* match(const Event& region) const;

 private:
  bool applies(const RuntimeRule& rule) const;

  std::span<const Event> events_;
  mutable std::vector<std::pair<const RuntimeRule*, bool>> needs_met_;
};

/// "a", "bd" and "cd" from "a|{b,c}d".
std::vector<std::string> expand_patterns(std::string_view patterns);

}  // namespace perfvault
