#include "importers/tau/ppk_plan.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cctype>
#include <unordered_set>
#include <utility>

#include "importers/tau/java_text.hpp"
#include "importers/tau/names.hpp"
#include "importers/tau/run_metadata.hpp"
#include "importers/tau/sample_summaries.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/rules/clocks.hpp"

namespace perfvault::tau {
namespace {

/// Every chain spells out all its callers, so a deep tree would grow with the square of its depth.
constexpr std::size_t deepest_chain = 1000;
/// Leaves room for a number that tells two shortened names apart, and for Java's longer encoding.
constexpr std::size_t shortened_name = 20000;

bool is_from_tau(const Trial& trial) { return trial.format.starts_with("tau-"); }

class UniqueNames {
 public:
  std::string take(const std::string& name) {
    std::string unique = name;
    while (!taken_.insert(unique).second) unique = fmt::format("{} #{}", name, ++repeats_[name] + 1);
    return unique;
  }
  bool has(const std::string& name) const { return taken_.contains(name); }

 private:
  std::unordered_set<std::string> taken_;
  std::unordered_map<std::string, int> repeats_;
};

void replace_all(std::string& text, std::string_view from, std::string_view to) {
  for (auto at = text.find(from); at != std::string::npos; at = text.find(from, at + to.size())) {
    text.replace(at, from.size(), to);
  }
}

/// TAU tells a time from a count by its name alone.
std::string metric_name(const Metric& metric, bool from_tau, const UniqueNames& names) {
  const Metric implied = describe_metric(metric.name);
  const bool is_time = metric.unit == "s";
  if (from_tau) return metric.name;
  if (implied.additive == metric.additive &&
      (is_time
           ? implied.stored_per_unit == 1e6 && metric.stored_per_unit == 1e6 && implied.clock == metric.clock
           : implied.clock == Clock::none)) {
    return metric.name;
  }
  if (metric.clock == Clock::wall && !names.has("TIME")) return "TIME";
  if (metric.clock == Clock::cpu && !names.has("CPU_TIME")) return "CPU_TIME";
  std::string name = metric.name.substr(0, metric.name.rfind(" (s"));
  for (char& letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    letter = byte < 0x80 && std::isalnum(byte) != 0 ? static_cast<char>(std::toupper(byte)) : '_';
  }
  if (is_time) return (metric.clock == Clock::other ? "OTHER_TIME_" : "TIME_") + name;
  replace_all(name, "TIME", "TM");
  return name;
}

void plan_metrics(const Trial& trial, PpkPlan& plan) {
  std::vector<Metric> metrics;
  for (const MetricValues& values : trial.metrics) metrics.push_back(values.metric);
  UniqueNames names;
  // What `time` stands for has the first choice of name, so that it stands for it in the copy too.
  const auto time = time_metric_among(metrics);
  const bool keeps_time = time && !metrics[*time].sums_only;
  const std::string time_name =
      keeps_time ? names.take(metric_name(metrics[*time], is_from_tau(trial), names)) : "";
  for (const auto& [metric, cells, total_max, spreads] : trial.metrics) {
    if (metric.sums_only || (!metric.additive && describe_metric(metric.name).additive)) {
      plan.notes.push_back(
          {Severity::warning, fmt::format("left out the metric {}, which {}", metric.name,
                                          metric.sums_only ? "has sums only" : "does not add up")});
      continue;
    }
    const bool is_the_time = keeps_time && &metric == &trial.metrics[*time].metric;
    const std::string name =
        is_the_time ? time_name : names.take(metric_name(metric, is_from_tau(trial), names));
    const bool is_time = metric.unit == "s";
    const PpkPlan::Series series{name, &cells,
                                 describe_metric(name).stored_per_unit / metric.stored_per_unit};
    plan.metrics.insert(is_the_time && !is_from_tau(trial) ? plan.metrics.begin() : plan.metrics.end(),
                        series);
    if (name != metric.name) {
      plan.notes.push_back({Severity::info, fmt::format("the metric {} is written as {}{}", metric.name, name,
                                                        is_time ? ", in microseconds" : "")});
    }
  }
}

/// A name that TAU's rules read back as the same kind of event.
std::string timer_name(const Event& event) {
  std::string name = clean_name(event.name);
  if (to_java_text(name).size() > longest_java_text)
    name = clean_name(name.substr(0, shortened_name)) + "...";
  if (event.kind == EventKind::overlay) return is_overlay(name, event.groups) ? name : "[SAMPLE] " + name;
  name = " " + name + " ";
  while (name.find(chain_separator) != std::string::npos) replace_all(name, chain_separator, " -> ");
  name = trim(name);
  return is_overlay(name, {}) ? "'" + name + "'" : name;
}

std::string timer_groups(const Event& event, const std::string& name) {
  constexpr std::size_t longest_group = 1000;
  std::string groups = event.groups.empty() ? "TAU_DEFAULT" : event.groups;
  const auto add = [&](const std::string& group) {
    if (group.size() <= longest_group && group.find('|') == std::string::npos &&
        !has_group(groups, trim(group)))
      groups += std::string(group_separator) + group;
  };
  if (event.activity) add(activity_group(*event.activity));
  const Event implied = describe_timer(name, event.kind);
  if (!event.module.empty() && event.module != implied.module) add(std::string(module_group) + event.module);
  if (!event.file.empty() && event.file != implied.file) add(std::string(file_group) + event.file);
  return groups;
}

/// Returns each event's position among the timers.
std::vector<std::size_t> plan_flat_timers(const Trial& trial, PpkPlan& plan) {
  std::vector<std::size_t> timer_of(trial.events.size());
  UniqueNames names;
  std::size_t renamed = 0;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    const Event& event = trial.events[index];
    if (event.kind == EventKind::path) continue;
    if (event.kind == EventKind::overlay && event.groups == added_summary_groups) continue;
    timer_of[index] = plan.timers.size();
    const std::string name = timer_name(event);
    plan.timers.push_back(
        {event.kind == EventKind::region ? names.take(name) : name, timer_groups(event, name), {index}});
    if (plan.timers.back().name != event.name) ++renamed;
  }
  if (renamed > 0) {
    plan.notes.push_back(
        {Severity::info, fmt::format("changed {} that TAU would misread", counted(renamed, "event name"))});
  }
  return timer_of;
}

/// A sequence of frames. Paths that differ only in their loops and call sites share one.
struct Chain {
  std::size_t parent = 0;
  std::size_t last_timer = 0;
  std::size_t depth = 0;
  std::size_t name_bytes = 0;
  std::vector<EventIndex> frames;
  std::vector<EventIndex> places;
};

/// The first chain is the empty one.
std::vector<Chain> collect_chains(const Trial& trial, const PpkPlan& plan,
                                  const std::vector<std::size_t>& timer_of) {
  std::vector<Chain> chains(1);
  std::vector<std::size_t> chain_of(trial.events.size());
  std::map<std::pair<std::size_t, EventIndex>, std::size_t> children;
  for (EventIndex index = 0; index < trial.events.size(); ++index) {
    const Event& event = trial.events[index];
    if (event.kind != EventKind::path) continue;
    const std::size_t parent = event.parent == no_event ? 0 : chain_of[event.parent];
    if (!event.is_frame()) {
      chain_of[index] = parent;
      chains[parent].places.push_back(index);
      continue;
    }
    const auto [child, added] = children.try_emplace({parent, event.region}, chains.size());
    if (added) {
      const std::size_t timer = timer_of[event.region];
      const std::size_t before = parent == 0 ? 0 : chains[parent].name_bytes + chain_separator.size();
      chains.push_back(
          {parent, timer, chains[parent].depth + 1, before + to_java_text(plan.timers[timer].name).size()});
    }
    chain_of[index] = child->second;
    chains[child->second].frames.push_back(index);
  }
  return chains;
}

std::string chain_name(const std::vector<Chain>& chains, std::size_t index, const PpkPlan& plan) {
  std::vector<std::string> names;
  for (; index != 0; index = chains[index].parent)
    names.push_back(plan.timers[chains[index].last_timer].name);
  std::ranges::reverse(names);
  return join(names, chain_separator);
}

void plan_chains(const Trial& trial, const std::vector<std::size_t>& timer_of, PpkPlan& plan) {
  std::vector<Chain> chains = collect_chains(trial, plan, timer_of);
  const auto measured = [&](EventIndex event) {
    return trial.calls.contains(event) || std::ranges::any_of(plan.metrics, [&](const auto& series) {
             return series.cells->contains(event);
           });
  };
  std::size_t too_long = 0;
  std::size_t places = 0;
  for (std::size_t index = 1; index < chains.size(); ++index) {
    Chain& chain = chains[index];
    places += chain.places.size();
    // A chain of one name is TAU's flat timer, which its region fills.
    if (chain.depth < 2 || std::ranges::none_of(chain.frames, measured)) continue;
    if (chain.name_bytes > longest_java_text || (chain.depth > deepest_chain && !is_from_tau(trial))) {
      ++too_long;
      continue;
    }
    plan.timers.push_back(
        {chain_name(chains, index, plan),
         "TAU_CALLPATH" + std::string(group_separator) + plan.timers[chain.last_timer].groups,
         std::move(chain.frames), std::move(chain.places)});
  }
  if (too_long > 0) {
    plan.notes.push_back(
        {Severity::warning, fmt::format("left out {} too long for a PPK name; regions keep their cost",
                                        counted(too_long, "call path"))});
  }
  if (places > 0)
    plan.notes.push_back({Severity::info, "loops and lines are added to the calls that hold them"});
}

/// TAU's own numbers are kept. Other formats' threads are numbered from 0 within each rank, which tells apart
/// a CPU thread and a GPU stream of the same number.
void plan_threads(const Trial& trial, PpkPlan& plan) {
  std::map<std::int64_t, std::int64_t> next_thread;
  for (const Thread& thread : trial.threads) {
    const ThreadId id = is_from_tau(trial) ? ThreadId{thread.rank, thread.context, thread.thread}
                                           : ThreadId{thread.rank, 0, next_thread[thread.rank]++};
    if (!std::in_range<std::int32_t>(id.node) || !std::in_range<std::int32_t>(id.context) ||
        !std::in_range<std::int32_t>(id.thread)) {
      throw Error(fmt::format("{} has a number beyond the 32 bits that a PPK file holds", thread.name));
    }
    plan.threads.push_back(id);
  }
}

/// Adds what the trial knows outside its metadata, under the keys that the reader looks for.
void plan_metadata(const Trial& trial, PpkPlan& plan) {
  plan.metadata = trial.metadata;
  if (is_from_tau(trial)) return;
  std::erase_if(plan.metadata,
                [](const Metadata& item) { return item.key == start_key || item.key == host_key; });
  const auto add = [&](std::string_view key, std::string_view value, ThreadIndex thread) {
    if (!value.empty()) plan.metadata.push_back({std::string(key), std::string(value), thread});
  };
  add(format_key, trial.format, whole_trial);
  add(call_tree_key, word(trial.call_tree), whole_trial);
  if (trial.started_us) add(start_key, std::to_string(*trial.started_us), whole_trial);
  for (ThreadIndex index = 0; index < trial.threads.size(); ++index) {
    const Thread& thread = trial.threads[index];
    add(host_key, thread.host, index);
    add(thread_device_key, thread.device, index);
    add(thread_name_key, thread.name, index);
    if (thread.kind != ThreadKind::cpu) add(thread_kind_key, word(thread.kind), index);
  }
}

}  // namespace

PpkPlan plan_ppk(const Trial& trial) {
  PpkPlan plan;
  plan_metrics(trial, plan);
  if (trial.threads.empty() || plan.metrics.empty()) {
    throw Error("a PPK file holds values by thread, and this trial has only sums over its threads");
  }
  plan_chains(trial, plan_flat_timers(trial, plan), plan);
  plan_threads(trial, plan);
  plan_metadata(trial, plan);
  if (trial.calls.empty())
    plan.notes.push_back({Severity::info, "the trial has no call counts, so they are written as 0"});
  if (!trial.gauges.empty()) {
    plan.notes.push_back({Severity::info, fmt::format("left out {}", counted(trial.gauges.size(), "gauge"))});
  }
  return plan;
}

}  // namespace perfvault::tau
