// The metric tables of experiment.xml, whose names say what each column holds.
#pragma once

#include <map>
#include <optional>
#include <string>

#include "importers/common/xml_parser.hpp"
#include "schema/model.hpp"

namespace perfvault::hpctoolkit {

struct RankAndThread {
  std::int64_t rank = 0;
  std::int64_t thread = 0;
};

/// A `Metric` whose `M` values are inclusive, or stand on statements only.
struct XmlColumn {
  MetricIndex metric = 0;
  std::optional<RankAndThread> thread;  // none for a sum over threads
  double period = 1;
};

/// An inclusive column of the metric-db files.
struct DbColumn {
  MetricIndex metric = 0;
  std::uint32_t column = 0;
  std::uint32_t width = 0;  // of the files that hold it; 0 if unknown
  std::int64_t group = 0;   // of measurements; 0 for any
};

class LegacyMetrics {
 public:
  /// Takes the start of any element of the two tables.
  void start(std::string_view element, XmlAttributes attributes);
  /// The place in `xml_columns` of the values of a `Metric` id, unless they are a statistic or exclusive.
  std::optional<std::uint32_t> column_of(std::int64_t id) const;

  std::vector<Metric> metrics;
  std::vector<XmlColumn> xml_columns;
  std::vector<DbColumn> db_columns;
  std::vector<std::string> formulas;  // the names of metrics that the viewer computes

 private:
  MetricIndex metric_named(std::string_view name);
  void declare_xml(XmlAttributes attributes);
  void declare_db(XmlAttributes attributes);

  std::map<std::string, MetricIndex, std::less<>> by_name_;
  std::map<std::int64_t, std::uint32_t> columns_by_id_;
  bool in_column_ = false;  // the latest `Metric` is the last of `xml_columns`
  bool raw_ = false;
};

/// Throws Error unless the attribute is there, and a whole number from 0 to 2^32 - 1.
std::uint32_t number_attribute(XmlAttributes attributes, std::string_view name);

}  // namespace perfvault::hpctoolkit
