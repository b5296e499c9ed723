#include "importers/hpctoolkit/legacy_metrics.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>

#include "importers/hpctoolkit/names.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::hpctoolkit {
namespace {

bool cut_suffix(std::string_view& name, std::string_view suffix) {
  const bool found = name.ends_with(suffix);
  if (found) name.remove_suffix(suffix.size());
  return found;
}

/// Cuts ".[3,0]" or ".[3]" from `name`.
std::optional<RankAndThread> cut_thread(std::string_view& name) {
  const std::size_t start = name.rfind(".[");
  if (start == std::string_view::npos || !name.ends_with(']')) return std::nullopt;
  const std::string_view numbers = name.substr(start + 2, name.size() - start - 3);
  const std::size_t comma = numbers.find(',');
  const auto rank = parse_integer(numbers.substr(0, comma));
  const auto thread = parse_integer(comma == std::string_view::npos ? "0" : numbers.substr(comma + 1));
  if (!rank || !thread) return std::nullopt;
  name = name.substr(0, start);
  return RankAndThread{*rank, *thread};
}

bool is_statistic(std::string_view name) {
  constexpr std::array<std::string_view, 8> endings{":Mean", ":StdDev", ":CfVar",   ":%StdDev",
                                                    ":Min",  ":Max",    ":num-src", ":accum2"};
  return std::any_of(endings.begin(), endings.end(), [&](auto ending) { return name.ends_with(ending); });
}

/// An exclusive column repeats the statements' values of its inclusive partner, and overlaps elsewhere.
bool is_exclusive(std::string_view name, XmlAttributes attributes) {
  return name.ends_with(" (E)") || attributes.text("t") == "exclusive";
}

}  // namespace

std::uint32_t number_attribute(XmlAttributes attributes, std::string_view name) {
  const auto number = parse_integer(attributes.text(name));
  if (!number || *number < 0 || *number > UINT32_MAX) {
    throw Error(fmt::format("the attribute {}=\"{}\" should be a whole number", name,
                            attributes.text(name).substr(0, 40)));
  }
  return static_cast<std::uint32_t>(*number);
}

MetricIndex LegacyMetrics::metric_named(std::string_view name) {
  const auto [found, is_new] =
      by_name_.try_emplace(std::string(name), static_cast<MetricIndex>(metrics.size()));
  if (is_new) metrics.push_back(describe_metric(name));
  limits::metrics.check(metrics.size());
  return found->second;
}

void LegacyMetrics::declare_xml(XmlAttributes attributes) {
  in_column_ = false;
  std::string_view name = attributes.text("n");
  if (is_exclusive(name, attributes)) return;
  cut_suffix(name, " (I)");
  if (is_statistic(name)) return;
  if (attributes.text("v") == "derived" && !name.ends_with(":Sum")) {
    formulas.emplace_back(name);
    return;
  }
  XmlColumn column;
  if (!cut_suffix(name, ":Sum")) column.thread = cut_thread(name);
  column.metric = metric_named(name);
  if (!columns_by_id_.emplace(number_attribute(attributes, "i"), xml_columns.size()).second) {
    throw Error(fmt::format("two metrics have the id {}", attributes.text("i")));
  }
  xml_columns.push_back(column);
  in_column_ = true;
  raw_ = attributes.text("v") == "raw";
}

void LegacyMetrics::declare_db(XmlAttributes attributes) {
  std::string_view name = attributes.text("n");
  if (is_exclusive(name, attributes)) return;
  cut_suffix(name, " (I)");
  const std::string_view glob = attributes.text("db-glob");
  db_columns.push_back(
      {.metric = metric_named(name),
       .column = number_attribute(attributes, "db-id"),
       .width = attributes.find("db-num-metrics") ? number_attribute(attributes, "db-num-metrics") : 0,
       .group = parse_integer(glob.substr(0, glob.find('.'))).value_or(0)});
  limits::metrics.check(db_columns.size());
}

void LegacyMetrics::start(std::string_view element, XmlAttributes attributes) {
  if (element == "Metric") declare_xml(attributes);
  if (element == "MetricDB") declare_db(attributes);
  if (!in_column_) return;
  XmlColumn& column = xml_columns.back();
  if (element == "NV" && raw_ && attributes.text("n") == "period") {
    const double period = parse_real(attributes.text("v")).value_or(0);
    if (period > 0) column.period = period;
  }
  if (element == "MetricFormula" && attributes.text("t") == "view") {
    metrics[column.metric].additive = false;
    metrics[column.metric].description = "As stored: hpcviewer shows a ratio of other metrics in its place.";
  }
}

std::optional<std::uint32_t> LegacyMetrics::column_of(std::int64_t id) const {
  const auto found = columns_by_id_.find(id);
  return found == columns_by_id_.end() ? std::nullopt : std::optional(found->second);
}

}  // namespace perfvault::hpctoolkit
