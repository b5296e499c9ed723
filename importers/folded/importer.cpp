#include "importers/folded/importer.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "importers/common/lines.hpp"
#include "importers/common/rank_names.hpp"
#include "importers/sampled/stack_profile.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault {
namespace {

struct FoldedLine {
  std::string_view stack;
  double count = 0;
};

/// Splits at the last blank, since names hold blanks. Samples with an empty stack have a count alone.
std::optional<FoldedLine> parse_folded_line(std::string_view line) {
  line = line.substr(0, line.find_last_not_of(" \t") + 1);
  const std::size_t blank = line.find_last_of(" \t");
  if (blank == std::string_view::npos) return std::nullopt;
  const auto count = parse_real(line.substr(blank + 1));
  if (!count || !(*count >= 0 && *count < 1e30)) return std::nullopt;
  return FoldedLine{trim(line.substr(0, blank)), *count};
}

bool says_nothing(std::string_view line) { return trim(line).empty() || line.starts_with('#'); }

/// The format has no signature: nearly every line must fit, and some must hold a call.
bool is_folded(std::string_view prefix) {
  std::size_t fitting = 0, others = 0, calls = 0;
  for (const std::string_view line : lines_of_prefix(prefix)) {
    if (says_nothing(line)) continue;
    const auto folded = parse_folded_line(line);
    // "gcc; 4; 12" is a table's row.
    const bool fits = folded && !folded->stack.ends_with(';') && !folded->stack.ends_with(',') &&
                      line.find_first_of(std::string_view("\t\0", 2)) == std::string_view::npos;
    // A table's heading has separators, and no count.
    if (!fits && fitting == 0 && line.find_first_of(";\t|") != std::string_view::npos) return false;
    ++(fits ? fitting : others);
    if (fits && folded->stack.find(';') != std::string_view::npos) ++calls;
  }
  return calls > 0 && (others == 0 || (fitting >= others && 2 * calls >= fitting));
}

/// Without a single call only the name can tell it from any list of words and numbers.
bool is_named_as_folded(const Source& source) {
  const std::string name = lower_case(base_name(source.path));
  return !source.is_folder && !source.prefix.empty() &&
         (name.find(".folded") != std::string::npos || name.find(".collapsed") != std::string::npos);
}

class FoldedReader {
 public:
  FoldedReader(sampled::StackProfile& profile, double weight) : profile_(profile), weight_(weight) {}

  std::string read(const std::string& path, ThreadIndex thread, Progress* progress) {
    std::size_t stacks = 0, with_two_counts = 0;
    const LinesRead lines = for_each_line(path, progress, [&](std::string_view line, std::size_t) {
      if (says_nothing(line)) return;
      const auto folded = parse_folded_line(line);
      if (!folded && stacks == 0 && line.find(';') == std::string_view::npos) return;  // a title
      if (!folded) {
        throw Error(
            fmt::format("{} does not end in a blank and a count, as 'main;solve 92' does; check that the "
                        "file is whole",
                        excerpt(line)));
      }
      ++stacks;
      if (parse_folded_line(folded->stack)) ++with_two_counts;
      profile_.add(0, thread, path_of(folded->stack), folded->count * weight_);
    });
    if (stacks == 0) throw Error("it holds no line such as 'main;solve 92'");
    if (stacks > 1 && with_two_counts == stacks)
      throw Error(
          "each line has two counts, as in a difference of two profiles; import each of them by itself");
    return lines.hash;
  }

 private:
  struct Call {
    EventIndex region = no_event;
    PathRole role = PathRole::frame;
  };

  EventIndex path_of(std::string_view stack) {
    EventIndex path = no_event;
    for (std::size_t depth = 1; depth == 1 || !stack.empty(); ++depth) {
      limits::nesting.check(depth);
      const std::string_view name = stack.substr(0, stack.find(';'));
      stack.remove_prefix(std::min(stack.size(), name.size() + 1));
      const auto [known, is_new] = calls_.try_emplace(key_.assign(name));
      if (is_new) known->second = call_of(trim(name));
      path = profile_.frame(path, known->second.region, known->second.role);
    }
    return path;
  }

  /// FlameGraph's scripts mark a frame as the kernel's, inlined, compiled just in time or a waker, and write
  /// "[libm.so.6]" for one that has a module but no symbol. DTrace writes "libm.so.6`exp".
  Call call_of(std::string_view name) {
    std::string_view module;
    const bool is_inlined = name.ends_with("_[i]");
    if (name.ends_with("_[k]")) module = "[kernel.kallsyms]";
    if (is_inlined || !module.empty() || name.ends_with("_[j]") || name.ends_with("_[w]"))
      name.remove_suffix(4);
    if (const std::size_t tick = name.find('`'); tick != 0 && tick < name.find_first_of(" :(<")) {
      module = name.substr(0, tick);
      name.remove_prefix(tick + 1);
    } else if (name.starts_with('[') && name.ends_with(']') && name.find(".so") != std::string_view::npos &&
               name.find(' ') == std::string_view::npos) {
      module = name.substr(1, name.size() - 2);
      name = {};
    }
    if (name == "[unknown]") name = {};
    return {profile_.region({std::string(name), std::string(module)}),
            is_inlined ? PathRole::inlined : PathRole::frame};
  }

  sampled::StackProfile& profile_;
  double weight_;
  std::unordered_map<std::string, Call> calls_;
  std::string key_;
};

bool claim_folded(Source& source) {
  return claim_file_or_ranks(source, is_folded) || is_named_as_folded(source);
}

Trial read_folded(const Source& source, const ImportOptions& options) {
  Trial trial{.format = "folded", .call_tree = CallTree::complete};
  sampled::StackProfile profile(trial);
  Metric metric =
      options.sample_period_s
          ? sampled::clock_metric("cpu_time", Clock::cpu, "Counts times the period that was given")
          : Metric{.name = "samples", .description = "The counts of folded stacks"};
  // A file adds up any number of threads.
  metric.sums_only = !source.is_folder;
  profile.add_metric(std::move(metric));
  const double weight = options.sample_period_s ? *options.sample_period_s * 1e9 : 1;

  FoldedReader reader(profile, weight);
  read_ranks(files_by_rank(source, is_folded), trial, [&](const FileOfRank& file) {
    ThreadIndex thread = whole_trial;
    if (source.is_folder) {
      thread = static_cast<ThreadIndex>(trial.threads.size());
      const std::int64_t rank = file.rank.value_or(0);
      trial.threads.push_back({.name = fmt::format("rank {}", rank), .rank = rank});
    }
    const std::string hash = reader.read(file.path, thread, options.progress);
    return options.sample_period_s ? fmt::format("{} {}", hash, weight) : hash;
  });
  profile.finish();
  if (source.is_folder)
    trial.notes.push_back(
        {Severity::info, "Folded stacks name no threads, so each rank's are added up as one."});
  if (!options.sample_period_s) {
    trial.notes.push_back(
        {Severity::info,
         "Folded stacks have no unit, so the metric is a count. --period 2ms makes it CPU time."});
  }
  return trial;
}

}  // namespace

const Importer folded_importer{
    .description = "folded stacks", .claim = claim_folded, .read = read_folded, .is_last_resort = true};

}  // namespace perfvault
