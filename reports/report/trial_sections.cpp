// The sections on one trial, and on what was measured.
#include <fmt/core.h>

#include <algorithm>
#include <cmath>
#include <numeric>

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

constexpr std::size_t most_metadata = 24;
constexpr double least_timeline_scale = 0.75;  // it is tall, and would often leave half a page empty

void add_regions(Document& document, const FeaturedTrial& featured, bool drawn_already) {
  if (!featured.top) return;
  document.subsection("Top regions");
  if (!drawn_already) top_chart(*featured.top, featured.top_order).add_to(document);
  add_table_of_runs(document, top_table(*featured.top),
                    "The regions that cost most. Inclusive cost adds what a region calls.");
}

void add_processors(Document& document, const FeaturedTrial& featured) {
  if (!featured.top || featured.processors.empty()) return;
  document.subsection("Processors");
  document.figure(activity_figure(featured.processors, featured.top->metric, featured.top->unit),
                  "processors",
                  "Each column is a processor. The run can end no sooner than the one with the most work.");
}

void add_uneven_regions(Document& document, const FeaturedTrial& featured) {
  if (!featured.uneven_regions) return;
  const auto& regions = featured.uneven_regions->trials.front().regions;
  if (regions.empty()) return;
  document.subsection("Imbalance by region");
  document.figure(
      region_imbalance_figure(*featured.uneven_regions), "uneven-regions",
      fmt::format(
          "Grey is a region's mean over the {0}s, and orange is what the {0} with the most adds: the most "
          "that evening it out could save. An uneven wait is the result of uneven work elsewhere.",
          featured.trial.threads ? "thread" : "rank") +
          (std::ranges::any_of(regions, &UnevenRegion::is_inclusive)
               ? " A region marked + includes what it calls."
               : ""));
  Table table = region_imbalance_table(*featured.uneven_regions);
  table.rows.resize(std::min<std::size_t>(table.rows.size(), 5));
  add_table_of_runs(document, table,
                    featured.trial.threads
                        ? "The most uneven regions, and the threads that have the most of each."
                        : "The most uneven regions.");
}

void add_groups(Document& document, const FeaturedTrial& featured) {
  if (!featured.groups) return;
  document.subsection("Groups of ranks");
  document.figure(
      rank_groups_figure(*featured.groups), "rank-groups",
      "Each column is a rank and each row a region; darker is more. Ranks are sorted into groups that do "
      "the same kind of work, so a group shows as a block.");
  add_table_of_runs(document, rank_groups_table(*featured.groups),
                    "The groups, and the regions that set each apart.");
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
  if (table.rows.size() > most_table_rows) {
    const std::size_t half = most_table_rows / 2;
    table.notes.push_back(fmt::format("Depths {} to {} are not shown.", half + 1, table.rows.size() - half));
    table.rows.erase(table.rows.begin() + half, table.rows.end() - half);
  }
  return table;
}

void add_call_tree(Document& document, const FeaturedTrial& featured) {
  if (!featured.tree || !featured.hot_path) return;
  document.subsection(featured.hot_path->nodes.size() < 2 ? "Flame graph" : "Flame graph and hot path");
  document.figure(
      flame_figure(*featured.tree), "flame-graph",
      "Each box is a function under its caller, as wide as its inclusive cost over threads. Left to "
      "right is by size, not by time.");
  if (featured.hot_path->nodes.size() < 2) {
    add_notes_on_runs(document, tree_table(*featured.hot_path).notes);
    return;
  }
  add_table_of_runs(
      document, hot_path_table(*featured.hot_path),
      "The hot path: each row is the costliest callee of the row above, for as long as it holds half of "
      "that row's cost. Values are sums over threads.");
}

/// Without the columns of a kind of worker that ran no task.
Table without_absent_devices(Table tasks) {
  for (const std::string device : {"cpu", "gpu"}) {
    const auto calls = static_cast<std::size_t>(
        std::ranges::find(tasks.fields, device + "_calls", &Field::key) - tasks.fields.begin());
    if (std::ranges::none_of(tasks.rows, [&](const auto& row) { return as_number(row.at(calls)) > 0; }))
      tasks = without(std::move(tasks), {device + "_calls", device + "_sum"});
  }
  return tasks;
}

double untraced_share(const Timeline& timeline) {
  double untraced = 0, traced = 0;
  for (const Timeline::Lane& lane : timeline.lanes) {
    untraced += lane.untraced_s;
    traced += std::accumulate(lane.activity_s.begin(), lane.activity_s.end(), lane.outside_s);
  }
  return untraced / (untraced + traced);
}

void add_timeline(Document& document, const FeaturedTrial& featured, bool shown_already) {
  if (!featured.timeline) return;
  const Timeline& timeline = *featured.timeline;
  if (untraced_share(timeline) > 0.999) return;  // it would be blank
  const bool workers = timeline.of_workers();
  document.subsection(workers ? "Workers and tasks" : "Timeline");
  if (!shown_already) timeline_chart(featured, timeline).add_to(document, least_timeline_scale);
  if (!workers) {
    add_notes_on_runs(document, timeline.notes);
    return;
  }
  document.table(first_rows(timeline_table(timeline), most_table_rows),
                 timeline.queues.empty() ? "Each worker's time."
                                         : "Each worker's time. Idle time with no task ready is due to the "
                                           "task graph or to the program that "
                                           "submits the tasks, and with tasks waiting to the scheduler.");
  document.table(first_rows(without_notes(timeline_queue_table(timeline)), most_table_rows),
                 "The number of tasks that were ready to run.");
  if (featured.task_timeline) {
    document.figure(timeline_figure(*featured.task_timeline), "tasks",
                    "Each lane is a worker, and its working time is coloured by task.");
  }
  if (featured.tasks_by_device) {
    document.table(without_absent_devices(*featured.tasks_by_device),
                   "Each task's count and mean duration, by kind of worker.");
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
  return first_rows(std::move(table), most_table_rows);
}

/// Switches such as TAU_THROTTLE, of which a tool records dozens, give way to the other entries.
bool is_setting(const std::string& key) {
  if (key.starts_with("spot.") || key.starts_with("cali.")) return true;
  return key.find('_') != std::string::npos &&
         std::none_of(key.begin(), key.end(), [](char c) { return c >= 'a' && c <= 'z'; });
}

/// With an `earlier` trial, only what differs from that one's.
void add_metadata(Document& document, const FeaturedTrial& featured, const FeaturedTrial* earlier) {
  std::vector<const Fact*> entries;
  for (const Fact& fact : featured.facts) {
    if (fact.section == "tag" || fact.section == "metadata") entries.push_back(&fact);
  }
  const std::size_t all = entries.size();
  if (earlier != nullptr) {
    const std::size_t same = std::erase_if(entries, [&](const Fact* fact) {
      return std::ranges::any_of(earlier->facts, [&](const Fact& other) {
        return other.key == fact->key && other.value == fact->value && other.detail == fact->detail;
      });
    });
    if (same > 0)
      document.paragraph("These entries differ from those of " + report_name(earlier->trial) + ".");
  }
  if (entries.size() > most_metadata) {
    std::erase_if(entries, [](const Fact* fact) {
      return fact->section != "tag" &&
             (!fact->detail.empty() || is_setting(fact->key) || shown(*fact).empty());
    });
    entries.resize(std::min(entries.size(), most_metadata));
  }
  std::vector<Term> terms;
  for (const Fact* fact : entries)
    terms.push_back({fact->key, shown(*fact) + (fact->detail.empty() ? "" : " (" + fact->detail + ")")});
  document.terms(terms);
  if (entries.size() < all) {
    document.note(fmt::format("{} lists all {} entries.",
                              mention_command("show", fmt::format("@{}", number(featured.trial.id))), all));
  }
}

}  // namespace

std::string_view marks_caption(const Top& profile) {
  return std::ranges::any_of(profile.rows, &TopRow::off_processors)
             ? " A region marked * lies on GPU streams or helper threads, beside the processors."
             : "";
}

CaptionedFigure top_chart(const Top& profile, TopOrder order) {
  const std::string caption = order == TopOrder::inclusive
                                  ? "Each bar is a region's value with all that it calls, so the bars "
                                    "overlap: their own values are unknown."
                                  : fmt::format("Each bar is a region's own value, without what it calls.{}",
                                                profile.additive && std::isfinite(profile.sum)
                                                    ? " Beside it are that value and its share of the total."
                                                    : "");
  return {top_figure(profile, order), "top-regions", caption + std::string(marks_caption(profile))};
}

CaptionedFigure timeline_chart(const FeaturedTrial& featured, const Timeline& timeline) {
  std::string caption = fmt::format(
      "Each lane is a {}, and time runs to the right. A colour shows what filled most of that moment.",
      timeline.of_workers() ? "worker" : "thread");
  // Only a profile of samples has no counts of calls.
  if (featured.top && std::isnan(featured.top->rows.front().values.calls))
    caption +=
        " A sample stands for all the time up to the next, so the shares may differ from the profile's.";
  if (!timeline.queues.empty())
    caption +=
        " Idle workers above an empty queue lack ready tasks; above a full one, they were not given any.";
  return {timeline_figure(timeline), "timeline", caption};
}

void add_featured_trial(Pages& pages, const FeaturedTrial& featured) {
  Document& document = pages.document;
  const auto& shown = pages.on_first_page;
  document.section("Inside " + report_name(featured.trial));
  pages.section(Section::top, [&] { add_regions(document, featured, shown.all_regions); });
  if (!shown.processors) pages.section(Section::activity, [&] { add_processors(document, featured); });
  pages.section(Section::imbalance, [&] { add_uneven_regions(document, featured); });
  pages.section(Section::groups, [&] { add_groups(document, featured); });
  pages.section(Section::tree, [&] { add_call_tree(document, featured); });
  pages.section(Section::timeline, [&] { add_timeline(document, featured, shown.timeline); });
  pages.section(Section::counters, [&] { add_counters(document, featured); });
  for (const DescribedSection& described : pages.results.described) {
    if (described.trial == featured.trial.id) add_described(pages, described);
  }
}

void add_trials(Pages& pages) {
  const ReportResults& results = pages.results;
  Document& document = pages.document;
  document.section("What was measured");
  document.subsection("Trials");
  document.table(results.trial_list, "The trials of this report. Times are in UTC.");
  if (!has_recorded_dates(results.trials))
    document.note("Where no start was recorded, the time is that of the imported file.");
  for (const FeaturedTrial& featured : results.featured) {
    document.subsection("Metadata of " + report_name(featured.trial));
    const FeaturedTrial& first = results.featured.front();
    add_metadata(document, featured, &featured != &first && !results.group_by.empty() ? &first : nullptr);
    const auto is_a_warning_above = [&](const Fact& note) {
      const std::string text = shown(note);
      return std::ranges::any_of(results.warnings, [&](const std::string& warning) {
        return warning.find(text) != std::string::npos;
      });
    };
    Table metrics = metrics_table(featured.facts);
    for (const Fact& fact : featured.facts) {
      if (fact.section == "note" && !is_a_warning_above(fact) && metrics.notes.size() < most_table_rows)
        metrics.notes.push_back("At import: " + shown(fact));
    }
    document.table(metrics, results.options.focus.empty() ? "The metrics of this trial."
                                                          : "The metrics of this trial, over the whole run.");
  }
}

}  // namespace perfvault
