// What a report is asked for: its parameters, and its sections.
#pragma once

#include <set>

#include "engine/registry/analysis.hpp"

namespace perfvault {

/// The sections that are laid out by hand. Any other is a view that has a `report_title`.
enum class Section : std::uint8_t {
  summary,
  findings,
  comparison,
  history,
  scaling,
  breakdown,
  imbalance,
  top,
  activity,
  groups,
  tree,
  timeline,
  counters,
  trials,
  definitions
};
std::string_view word(Section section);

class SectionChoice {
 public:
  SectionChoice() = default;
  /// Each is a list of names with commas between them; none is all. Throws UsageError.
  explicit SectionChoice(const std::vector<std::string>& lists);

  /// Whether the user named it, and so must be told if it does not apply.
  bool names(std::string_view section) const { return names_.contains(section); }
  bool has(std::string_view section) const { return names_.empty() || names(section); }
  bool has(Section section) const { return has(word(section)); }

 private:
  std::set<std::string, std::less<>> names_;
};

/// The operand `trials` is the selection that the report is about, and `against` one to compare it with.
Parameters report_parameters();

}  // namespace perfvault
