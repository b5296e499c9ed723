#include "engine/upkeep/inventory.hpp"

#include <fmt/core.h>

#include <set>

#include "engine/metrics/measure.hpp"
#include "engine/metrics/named_metrics.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"
#include "schema/trace/trace_blocks.hpp"

namespace perfvault {
namespace {

std::int64_t items_in(TrialView& trial, std::string_view kind) {
  std::int64_t items = 0;
  for (const BlockEntry& entry : trial.reader().find_blocks(trial.info(), {kind})) items += entry.key.items;
  return items;
}

std::string_view date_origin(const TrialInfo& info) {
  if (info.date_source == "given") return "given at import";
  return info.date_source == "recorded" ? "as recorded" : "the file's time; no start was recorded";
}

void add_trial_facts(std::vector<Fact>& facts, TrialView& trial) {
  const TrialInfo& info = trial.info();
  const auto add = [&](std::string key, Value value, std::string_view detail = {}) {
    facts.push_back({"trial", std::move(key), std::move(value), "", std::string(detail)});
  };
  add("application", info.application);
  add("experiment", info.experiment);
  add("name", info.name);
  add("started_at", info.started_at, date_origin(info));
  add("imported_at", info.imported_at);
  add("format", info.format);
  add("source", info.source);
  add("ranks", optional_value(info.ranks));
  add("threads", optional_value(info.threads));
  add("processors", optional_value(info.processors));
  facts.push_back({"trial", "runtime_s", info.runtime_s, "s"});

  std::map<EventKind, std::int64_t> events;
  for (const Event& event : trial.events()) ++events[event.kind];
  for (const auto& [kind, count] : events) add(fmt::format("{}s", word(kind)), count);
  if (const auto counters = trial.reader().counters(info).size(); counters > 0)
    add("counters", count_value(counters));
  if (info.has_trace) add("trace_records", items_in(trial, trace_kinds.index));
  if (const auto gauges = trial.reader().gauges(info).size(); gauges > 0) add("gauges", count_value(gauges));
}

void add_metrics(std::vector<Fact>& facts, TrialView& trial) {
  for (const StoredMetric& metric : trial.metrics()) {
    std::vector<std::string> details{metric.additive ? "sum over threads" : "highest value"};
    if (&metric == find_time(trial)) details.emplace_back("the metric 'time'");
    if (!metric.description.empty()) details.push_back(metric.description);
    const double figure = (metric.additive ? metric.total_sum : metric.total_max) / metric.stored_per_unit;
    facts.push_back({"metric", metric.name, figure, metric.unit, join(details, "; ")});
  }
  for (const NamedMetric& named : named_metrics(trial)) {
    facts.push_back(
        {"metric", named.name, Measure(trial, named.name).sum(), named.unit,
         fmt::format("{}: {} / {}", named.title, named.numerator->name, named.denominator->name)});
  }
}

void add_metadata(std::vector<Fact>& facts, TrialView& trial) {
  struct Varied {
    std::string first;
    std::set<std::string> values;
    std::size_t threads = 0;
  };
  std::map<std::string, Varied> by_thread;
  for (Metadata& entry : trial.reader().metadata(trial.info())) {
    if (entry.thread == whole_trial) {
      facts.push_back({"metadata", entry.key, entry.value});
      continue;
    }
    Varied& varied = by_thread[entry.key];
    if (varied.threads++ == 0) varied.first = entry.value;
    varied.values.insert(std::move(entry.value));
  }
  for (const auto& [key, varied] : by_thread) {
    const std::string threads = counted(varied.threads, "thread");
    facts.push_back(
        {"metadata", key, varied.first, "",
         varied.values.size() == 1
             ? "on " + threads
             : fmt::format("first of {} on {}", counted(varied.values.size(), "value"), threads)});
  }
}

}  // namespace

Table list_table(StoreReader& reader, const std::vector<TrialInfo>& trials) {
  Table table{{{"trial_id", "Id", Style::id},
               {"application", "Application", Style::name},
               {"experiment", "Experiment", Style::name},
               {"trial", "Trial", Style::name},
               {"started_at", "Started"},
               for_programs("date_source"),
               for_programs("imported_at"),
               {"format", "Format"},
               {"ranks", "Ranks", Style::count},
               {"threads", "Threads", Style::count},
               for_programs("processors", Style::id),
               {"runtime_s", "Run time", Style::quantity, Audience::all, "s"},
               {"tags", "Tags", Style::name, Audience::programs}}};
  for (const TrialInfo& trial : trials) {
    std::vector<std::string> tags;
    for (const auto& [key, value] : reader.tags(trial)) tags.push_back(key + "=" + value);
    if (!tags.empty()) table.fields.back().audience = Audience::all;
    table.rows.push_back({number(trial.id), trial.application, trial.experiment, trial.name, trial.started_at,
                          trial.date_source, trial.imported_at, trial.format, optional_value(trial.ranks),
                          optional_value(trial.threads), optional_value(trial.processors), trial.runtime_s,
                          join(tags, " ")});
    if (!trial.damage.empty())
      table.notes.push_back(
          fmt::format("{} is damaged ({}); run {}.", trial.label(), trial.damage, mention_command("check")));
  }
  return table;
}

std::vector<Fact> facts_of(TrialView& trial) {
  std::vector<Fact> facts;
  add_trial_facts(facts, trial);
  add_metrics(facts, trial);
  for (const auto& [key, value] : trial.tags()) facts.push_back({"tag", key, value});
  add_metadata(facts, trial);
  for (const Note& note : trial.reader().notes(trial.info()))
    facts.push_back({"note", std::string(word(note.severity)), note.message});
  return facts;
}

Table facts_table(const TrialInfo& trial, const std::vector<Fact>& facts) {
  Table table{trial_fields(Audience::programs, {{"section"}, {"key"}, {"value"}, {"unit"}, {"detail"}})};
  for (const Fact& fact : facts) {
    table.rows.push_back(trial_row(
        trial, {fact.section, fact.key, fact.value, text_or_null(fact.unit), text_or_null(fact.detail)}));
  }
  return table;
}

}  // namespace perfvault
