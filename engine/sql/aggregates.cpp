#include "engine/sql/aggregates.hpp"

#include <cmath>
#include <memory>

#include "schema/statistics.hpp"
#include "schema/store/query.hpp"
#include "schema/store/sqlite_api.hpp"

namespace perfvault {
namespace {

struct Sample {
  std::vector<double> values;
  double percent = 50;
};

using Summary = double (*)(Sample&);

bool is_number(sqlite3_value* value) {
  const int type = sqlite3_value_numeric_type(value);
  return type == SQLITE_INTEGER || type == SQLITE_FLOAT;
}

void add_value(sqlite3_context* context, int count, sqlite3_value** arguments) try {
  auto** sample = static_cast<Sample**>(sqlite3_aggregate_context(context, sizeof(void*)));
  if (sample == nullptr) throw std::bad_alloc();
  if (*sample == nullptr) *sample = new Sample;
  if (count == 2) {
    const double percent = is_number(arguments[1]) ? sqlite3_value_double(arguments[1]) : unknown;
    if (!(percent >= 0 && percent <= 100)) throw Error("percentile's second argument must be from 0 to 100");
    (*sample)->percent = percent;
  }
  if (sqlite3_value_type(arguments[0]) == SQLITE_NULL) return;
  if (!is_number(arguments[0]))
    throw Error("median, percentile and stddev take numbers, and were given text");
  (*sample)->values.push_back(sqlite3_value_double(arguments[0]));
} catch (const std::exception& error) {
  sqlite3_result_error(context, error.what(), -1);
}

template <Summary summary>
void finish(sqlite3_context* context) {
  auto** slot = static_cast<Sample**>(sqlite3_aggregate_context(context, 0));
  const std::unique_ptr<Sample> sample(slot == nullptr ? nullptr : *slot);
  if (sample) sqlite3_result_double(context, summary(*sample));
}

double percentile(Sample& sample) { return quantile(std::move(sample.values), sample.percent / 100); }
double population_stddev(Sample& sample) { return statistics(sample.values).stddev; }
double stddev(Sample& sample) { return sample_stddev(sample.values); }

template <Summary summary>
void add(sqlite3* connection, const char* name, int arguments) {
  const int result = sqlite3_create_function(connection, name, arguments, SQLITE_UTF8 | SQLITE_DETERMINISTIC,
                                             nullptr, nullptr, add_value, finish<summary>);
  if (result != SQLITE_OK) throw SqliteError(sqlite3_errmsg(connection), result);
}

}  // namespace

void add_aggregates(sqlite3* connection) {
  add<percentile>(connection, "median", 1);
  add<percentile>(connection, "percentile", 2);
  add<stddev>(connection, "stddev", 1);
  add<population_stddev>(connection, "stddev_pop", 1);
}

}  // namespace perfvault
