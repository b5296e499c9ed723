// The sections on one trial, and on what was measured.
#include <fmt/core.h>

#include "reports/figures/activity_figure.hpp"
#include "reports/figures/flame_figure.hpp"
#include "reports/figures/imbalance_figures.hpp"
#include "reports/figures/profile_figures.hpp"
#include "reports/figures/rank_groups_figure.hpp"
#include "reports/figures/timeline_figure.hpp"
#include "reports/report/sections.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t most_trial_rows = 24;
constexpr std::size_t most_metadata = 20;
constexpr double least_timeline_scale = 0.75;  // it is tall, and would often leave half a page empty

void add_regions(Document& document, const FeaturedTrial& featured) {
  if (!featured.top) return;
  document.subsection("Top regions");
  document.figure(
      top_figure(*featured.top), "top-regions",
      fmt::format("Each bar is a region's own value, without what it calls.{}",
                  featured.top->additive ? " Beside it are that value and its share of the total." : ""));
  document.table(top_table(*featured.top),
                 "The regions that cost most. Inclusive cost adds what a region calls.");
}

void add_processors(Document& document, const FeaturedTrial& featured) {
  if (!featured.top || featured.processors.empty()) return;
  document.subsection("Processors");
  document.figure(
      activity_figure(featured.processors, featured.top->metric, featured.top->unit), "processors",
      "Each column is a processor. The run can end no sooner than the one with the most work, so a ragged "
      "green edge is time that the others spend waiting.");
}

void add_uneven_regions(Document& document, const FeaturedTrial& featured) {
  if (!featured.uneven_regions) return;
  const auto& regions = featured.uneven_regions->trials.front().regions;
  if (regions.empty()) return;
  document.subsection("Imbalance by region");
  document.figure(
      region_imbalance_figure(*featured.uneven_regions), "uneven-regions",
      "Grey is a region's mean over the threads, and orange is what the thread with the most adds: the most "
      "that evening it out could save. An uneven wait is the result of uneven work elsewhere.");
  Table table = region_imbalance_table(*featured.uneven_regions);
  table.rows.resize(std::min<std::size_t>(table.rows.size(), 5));
  document.table(table, "The most uneven regions, and the threads that have the most of each.");
}

void add_groups(Document& document, const FeaturedTrial& featured) {
  if (!featured.groups) return;
  document.subsection("Groups of ranks");
  document.figure(
      rank_groups_figure(*featured.groups), "rank-groups",
      "Each column is a rank and each row a region; darker is more. Ranks are sorted into groups that do "
      "the same kind of work, so a group shows as a block.");
  document.table(rank_groups_table(*featured.groups), "The groups, and the regions that set each apart.");
}

/// A chain needs no tree drawn beside it, and a long one loses its middle.
Table hot_path_table(const CostTree& path) {
  const Style style = path.unit.empty() ? Style::number : Style::quantity;
  Table table{.fields = {{"depth", "Depth", Style::id},
                         {"label", "Called", Style::name},
                         {"inclusive", "Inclusive", style, Audience::all, path.unit},
                         {"share", "Share", Style::percent},
                         {"exclusive", "Exclusive", style, Audience::all, path.unit}},
              .notes = tree_table(path).notes};
  for (const CostNode& node : path.nodes) {
    table.rows.push_back({count_value(node.depth + 1), (node.estimated ? "~" : "") + path.code(node).label,
                          node.inclusive, node.inclusive / path.total, node.exclusive});
  }
  if (table.rows.size() > most_trial_rows) {
    const std::size_t half = most_trial_rows / 2;
    table.notes.push_back(fmt::format("Depths {} to {} are not shown.", half + 1, table.rows.size() - half));
    table.rows.erase(table.rows.begin() + half, table.rows.end() - half);
  }
  return table;
}

void add_call_tree(Document& document, const FeaturedTrial& featured) {
  if (!featured.tree || !featured.hot_path) return;
  document.subsection("Flame graph and hot path");
  document.figure(
      flame_figure(*featured.tree), "flame-graph",
      "Each box is a function under its caller, as wide as its inclusive cost over all threads. Left to "
      "right is by size, not by time.");
  document.table(
      hot_path_table(*featured.hot_path),
      "The hot path: each row is the costliest callee of the row above, for as long as it holds half of "
      "that row's cost. Values are sums over all threads.");
}

void add_timeline(Document& document, const FeaturedTrial& featured, bool shown_already) {
  if (!featured.timeline) return;
  const Timeline& timeline = *featured.timeline;
  const bool workers = timeline.of_workers();
  document.subsection(workers ? "Workers and tasks" : "Timeline");
  // Workers have a table, which carries the notes.
  const std::string notes = workers ? "" : " " + join(timeline.notes, " ");
  if (!shown_already) {
    document.figure(timeline_figure(timeline), "timeline", timeline_caption(timeline) + notes,
                    least_timeline_scale);
  }
  if (!workers) return;
  document.table(
      first_rows(timeline_table(timeline), most_trial_rows),
      "Each worker's time. Idle time with no task ready is due to the task graph, and with tasks waiting "
      "to the scheduler.");
  document.table(first_rows(without_notes(timeline_queue_table(timeline)), most_trial_rows),
                 "The number of tasks that were ready to run.");
  if (featured.task_timeline) {
    document.figure(timeline_figure(*featured.task_timeline), "tasks",
                    "Each lane is a worker, and its working time is coloured by task.");
  }
  if (featured.tasks_by_device) {
    document.table(*featured.tasks_by_device, "Each task's count and mean duration, by kind of worker.");
  }
}

void add_counters(Document& document, const FeaturedTrial& featured) {
  if (!featured.counters) return;
  document.subsection("Hardware counters");
  document.figure(
      counter_figure(*featured.counters), "counters",
      "The regions are in order of cost, so a poor value near the top matters most. A thread that spins "
      "while it waits can look efficient here.");
  document.table(counter_table(*featured.counters),
                 "Each value is a ratio of exclusive sums over all threads.");
}

std::string shown(const Fact& fact) {
  return format_value(fact.value, {.style = Style::quantity, .unit = fact.unit});
}

Table metrics_table(const std::vector<Fact>& facts) {
  Table table{.fields = {{"metric", "Metric", Style::name},
                         {"value", "Value"},
                         {"meaning", "Meaning", Style::sentence}}};
  for (const Fact& fact : facts) {
    if (fact.section == "metric") table.rows.push_back({fact.key, shown(fact), fact.detail});
  }
  return first_rows(std::move(table), most_trial_rows);
}

/// Switches such as TAU_THROTTLE, of which a tool records dozens, give way to the other entries.
bool is_setting(const std::string& key) {
  return key.find('_') != std::string::npos &&
         std::none_of(key.begin(), key.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

void add_metadata(Document& document, const FeaturedTrial& featured) {
  std::vector<const Fact*> entries;
  for (const Fact& fact : featured.facts) {
    if (fact.section == "tag" || fact.section == "metadata") entries.push_back(&fact);
  }
  const std::size_t all = entries.size();
  if (all > most_metadata) {
    std::erase_if(entries, [](const Fact* fact) {
      return fact->section != "tag" && (!fact->detail.empty() || is_setting(fact->key));
    });
    entries.resize(std::min(entries.size(), most_metadata));
  }
  std::vector<Term> terms;
  for (const Fact* fact : entries)
    terms.push_back({fact->key, shown(*fact) + (fact->detail.empty() ? "" : " (" + fact->detail + ")")});
  document.terms(terms);
  if (entries.size() < all) {
    document.note(fmt::format("'perfvault show @{}' lists all {} entries.", number(featured.trial.id), all));
  }
}

}  // namespace

std::string timeline_caption(const Timeline& timeline) {
  return fmt::format(
      "Each lane is a {}, and time runs to the right. A colour shows what filled most of that moment.{}",
      timeline.of_workers() ? "worker" : "thread",
      timeline.queues.empty() ? ""
                              : " Idle workers above an empty queue lack ready tasks; above a full one, they "
                                "were not given any.");
}

void add_featured_trial(Document& document, const FeaturedTrial& featured, bool on_first_page) {
  document.section("Inside " + featured.trial.full_name());
  add_regions(document, featured);
  if (!on_first_page) add_processors(document, featured);
  add_uneven_regions(document, featured);
  add_groups(document, featured);
  add_call_tree(document, featured);
  add_timeline(document, featured, on_first_page && featured.task_timeline);
  add_counters(document, featured);
}

void add_trials(Document& document, const ReportResults& results) {
  document.section("What was measured");
  document.subsection("Trials");
  document.table(results.trial_list, "The trials of this report. Times are in UTC.");
  if (!has_recorded_dates(results.trials))
    document.note("Where no start was recorded, the time is that of the imported file.");
  for (const FeaturedTrial& featured : results.featured) {
    document.subsection("Metadata of " + featured.trial.full_name());
    add_metadata(document, featured);
    Table metrics = metrics_table(featured.facts);
    for (const Fact& fact : featured.facts) {
      if (fact.section == "note" && metrics.notes.size() < most_trial_rows)
        metrics.notes.push_back("At import: " + shown(fact));
    }
    document.table(metrics, "The metrics of this trial.");
  }
  document.subsection("Left out of this report");
  for (const std::string& reason : results.left_out) document.paragraph(reason);
  if (results.diagnosis.findings.empty()) {
    document.subsection("Notes on the diagnosis");
    for (const std::string& note : results.diagnosis.notes) document.paragraph(note);
  }
}

}  // namespace perfvault
