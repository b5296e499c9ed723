#include "reports/folded_stacks.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "engine/tree/cost_tree.hpp"
#include "schema/base/output_file.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// The format has no quoting. perf's own script writes ':' for ';' too.
std::string folded_name(const Event& code, PathRole role) {
  std::string name = code.function;
  std::ranges::replace(name, ';', ':');
  std::ranges::replace_if(
      name, [](unsigned char letter) { return letter < ' ' || letter == 0x7f; }, ' ');
  if (name.starts_with('#')) name.insert(0, " ");  // or it would start a comment
  return role == PathRole::inlined ? name + "_[i]" : name;
}

class FoldedFile {
 public:
  FoldedFile(const std::string& path, const Measure& measure)
      : file_(path), counts_per_unit_(measure.unit() == "s" ? 1e9 : 1) {}

  /// Whole numbers, since some readers take no others.
  void add(std::string_view stack, double cost) {
    const double count = std::round(cost * counts_per_unit_);
    if (count == 0) return;
    if (count > 0 && std::isfinite(count)) return file_.write(fmt::format("{} {:.0f}\n", stack, count));
    ++left_out_;
  }

  void commit(std::vector<std::string>& notes) {
    file_.commit();
    if (left_out_ > 0)
      notes.push_back(
          fmt::format("Left out {} whose cost is negative or unknown.", counted(left_out_, "stack")));
  }

 private:
  OutputFile file_;
  double counts_per_unit_;
  std::size_t left_out_ = 0;
};

void add_contexts(FoldedFile& file, const CostTree& tree) {
  std::string stack;
  std::vector<std::size_t> ends;  // of the names in `stack`
  for (const CostNode& node : tree.nodes) {
    ends.resize(node.depth);
    stack.resize(ends.empty() ? 0 : ends.back());
    stack += (ends.empty() ? "" : ";") + folded_name(tree.code(node).event, node.role);
    ends.push_back(stack.size());
    file.add(stack, node.exclusive + node.hidden);
  }
}

}  // namespace

std::vector<std::string> write_folded_stacks(TrialView& trial, const std::string& metric,
                                             const std::string& path) {
  Measure measure(trial, metric);
  measure.require_additive("a folded file");
  std::vector<std::string> notes = measure.notes();
  FoldedFile file(path, measure);
  if (trial.info().call_tree == CallTree::none) {
    for (const RegionSummary& row : measure.regions())
      file.add(folded_name(*row.region, PathRole::frame), row.exclusive);
    notes.push_back(trial.info().label() + " has no call paths, so each stack is one region.");
  } else {
    TreeOptions options;
    options.metric = metric;
    const CostTree tree = top_down(trial, options);
    add_contexts(file, tree);
    add_notes(notes, tree.notes);
  }
  file.commit(notes);
  notes.push_back(fmt::format("The counts are {}{}, summed over the threads.",
                              measure.unit() == "s" ? "nanoseconds of " : "", measure.name()));
  return notes;
}

}  // namespace perfvault
