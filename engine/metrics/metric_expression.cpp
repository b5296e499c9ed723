#include "engine/metrics/metric_expression.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>

#include "engine/metrics/named_metrics.hpp"
#include "engine/nearest_names.hpp"
#include "engine/parameters.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::array<std::string_view, 9> functions{"abs", "min", "max",  "sqrt", "pow",
                                                    "exp", "ln",  "log2", "log10"};

/// A metric, a ratio of two, or a tag's number.
struct Name {
  std::string text;
  const StoredMetric* metric = nullptr;
  const StoredMetric* divisor = nullptr;
  double number = 0;
  std::string unit;
};

std::vector<Name> names_of(TrialView& trial) {
  std::vector<Name> names;
  if (const auto* time = find_time(trial)) names.push_back({"time", time});
  for (const StoredMetric& metric : trial.metrics()) names.push_back({metric.name, &metric});
  for (const NamedMetric& named : named_metrics(trial)) {
    names.push_back({named.name, named.numerator, named.denominator, 0, named.unit});
  }
  for (const auto& [key, value] : trial.tags()) {
    const double number = number_in(value);
    if (std::isfinite(number)) names.push_back({.text = key, .number = number});
  }
  return names;
}

bool in_word(char letter) {
  return std::isalnum(static_cast<unsigned char>(letter)) != 0 || letter == '_' || letter < 0;
}

/// Metrics have blanks, brackets and hyphens in their names, so the longest name that fits is the one meant.
const Name* name_at_start(const std::vector<Name>& names, std::string_view text, bool whole_text) {
  const Name* best = nullptr;
  const auto rank = [&](const Name* name) {
    return std::pair(name->text.size(), text.starts_with(name->text));
  };
  for (const Name& name : names) {
    const std::size_t size = name.text.size();
    if (size == 0 || lower_case(text.substr(0, size)) != lower_case(name.text)) continue;
    if (size < text.size() && (whole_text || (in_word(text[size - 1]) && in_word(text[size])))) continue;
    if (best == nullptr || rank(&name) > rank(best)) best = &name;
  }
  return best;
}

[[noreturn]] void fail_unknown(TrialView& trial, const std::vector<Name>& names, std::string_view typed) {
  const std::string label = trial.info().label();
  const std::string lower = lower_case(typed);
  if (const std::string needs = needed_for(lower); !needs.empty()) {
    throw NotAvailable(fmt::format("{} is not available for {}: it needs {}", lower, label, needs));
  }
  std::vector<std::string> known;
  for (const Name& name : names) known.push_back(name.text);
  if (trial.metrics().empty())
    throw NotAvailable(fmt::format("a profile is not available for {}: it has no metrics", label));
  if (lower == "time") {
    known.resize(std::min<std::size_t>(trial.metrics().size(), 8));
    throw NotAvailable(
        fmt::format("time is not available for {}: it has no wall or CPU time; choose one of {} with {}",
                    label, join(known, ", "), mention("metric")));
  }
  throw NotAvailable(
      fmt::format("{} has no metric or numeric tag '{}'{}", label, typed, did_you_mean(typed, known)));
}

/// PAPI's presets end in such letters for misses, mispredictions and stalls.
bool is_cost(const StoredMetric* metric) {
  return metric->clock != Clock::none || metric->unit == "s" || metric->unit == "J" ||
         has_word(metric->name, {"cyc", "cycles", "miss", "misses", "fault", "faults", "energy", "dcm", "icm",
                                 "tcm", "ldm", "stm", "dm", "im", "msp", "stl"});
}

/// SQL divides whole numbers without a remainder.
std::string real_literal(double value) { return fmt::format("({:.17e})", value); }

}  // namespace

bool is_rate(const Metric& metric) { return metric.unit.ends_with("/s") || lower_case(metric.name) == "ipc"; }

MetricExpression::MetricExpression(TrialView& trial, std::string_view text) {
  const std::string sql = translate(trial, text);
  if (inputs_.empty())
    throw UsageError(fmt::format("the metric '{}' must name at least one measured metric", text));
  try {
    query_ = std::make_unique<Query>(trial.reader().connection(), "SELECT +(" + sql + ")");
    find_additivity_and_unit();
  } catch (const SqliteError&) {
    throw UsageError(
        fmt::format("the metric '{}' is not well formed; write it like 'PAPI_TOT_INS / PAPI_TOT_CYC'", text));
  }
}

std::string MetricExpression::parameter(const StoredMetric* metric) {
  auto found = std::find(inputs_.begin(), inputs_.end(), metric);
  if (found == inputs_.end()) found = inputs_.insert(found, metric);
  return fmt::format("?{}", found - inputs_.begin() + 1);
}

/// Only numbers, operators, parameters and known functions reach SQLite, never the user's own text.
std::string MetricExpression::translate(TrialView& trial, std::string_view text) {
  const std::vector<Name> names = names_of(trial);
  std::vector<std::string> tokens;
  for (std::string_view rest = trim(text); !rest.empty(); rest = trim(rest)) {
    const bool quoted = rest[0] == '"' && rest.find('"', 1) != std::string_view::npos;
    const std::string_view word =
        quoted ? rest.substr(1, rest.find('"', 1) - 1) : rest.substr(0, rest.find_first_of(" \t+-*/(),"));
    const bool is_call = !quoted && trim(rest.substr(word.size())).starts_with('(') &&
                         std::find(functions.begin(), functions.end(), lower_case(word)) != functions.end();
    double number = 0;
    const char* number_end = std::from_chars(rest.data(), rest.data() + rest.size(), number).ptr;

    if (is_call || (word.empty() && !quoted)) {
      tokens.emplace_back(is_call ? word : rest.substr(0, 1));
      rest.remove_prefix(tokens.back().size());
    } else if (const Name* name = name_at_start(names, quoted ? word : rest, quoted)) {
      uses_tag_ = uses_tag_ || name->metric == nullptr;
      tokens.push_back(name->metric == nullptr ? real_literal(name->number) : parameter(name->metric));
      if (name->divisor != nullptr)
        tokens.back() = fmt::format("({} / {})", tokens.back(), parameter(name->divisor));
      unit_ = name->unit;
      rest.remove_prefix(name->text.size() + (quoted ? 2 : 0));
    } else if (number_end >= rest.data() + word.size() && !quoted && std::isfinite(number)) {
      tokens.push_back(real_literal(number));
      rest.remove_prefix(static_cast<std::size_t>(number_end - rest.data()));
    } else {
      fail_unknown(trial, names, word);
    }
  }
  if (tokens.size() > 1) unit_.clear();
  return join(tokens, " ");
}

/// A weighted sum is known by its value at each input alone. Any other expression fails the probes.
void MetricExpression::find_additivity_and_unit() {
  const std::size_t count = inputs_.size();
  std::vector<double> weights, point(count);
  for (std::size_t input = 0; input < count; ++input) {
    std::fill(point.begin(), point.end(), 0);
    point[input] = 1;
    weights.push_back(evaluate(point));
  }
  additive_ =
      std::all_of(inputs_.begin(), inputs_.end(), [](const auto* metric) { return metric->additive; });
  for (const double scale : {0.0, 1e-9, -0.37, 7.3, 1e15}) {
    double expected = 0, size = 0;
    for (std::size_t input = 0; input < count; ++input) {
      point[input] = scale * std::sqrt(static_cast<double>(input + 2));
      expected += weights[input] * point[input];
      size += std::abs(weights[input] * point[input]);
    }
    additive_ = additive_ && std::abs(evaluate(point) - expected) <= 1e-12 * size;
  }
  bool keeps_unit = additive_;
  for (std::size_t input = 0; input < count; ++input) {
    keeps_unit = keeps_unit && std::abs(weights[input]) == 1 && inputs_[input]->unit == inputs_[0]->unit;
  }
  if (keeps_unit) unit_ = inputs_[0]->unit;
}

/// Takes one input through every order of magnitude, with the others small and large.
void MetricExpression::probe(std::size_t input, Trend& trend) {
  std::vector<double> point(inputs_.size());
  for (const double others : {1e-3, 7.3, 1e9}) {
    for (std::size_t at = 0; at < point.size(); ++at)
      point[at] = others * std::sqrt(static_cast<double>(at + 2));
    double last = unknown;
    for (int step = -24; step <= 56; ++step) {
      point[input] = std::pow(10, step / 4.0);
      const double value = evaluate(point), rounding = 1e-12 * std::abs(value);
      trend.rises = trend.rises || value > last + rounding;
      trend.falls = trend.falls || value < last - rounding;
      last = value;
    }
  }
}

std::optional<bool> MetricExpression::higher_is_better() {
  const bool has_costs = std::ranges::any_of(inputs_, is_cost);
  Trend trend;
  for (std::size_t input = 0; input < inputs_.size(); ++input) {
    if (has_costs && !is_cost(inputs_[input])) continue;
    Trend own;
    probe(input, own);
    if (is_rate(*inputs_[input])) std::swap(own.rises, own.falls);
    trend = {trend.rises || own.rises, trend.falls || own.falls};
  }
  // One cost less another, such as the time outside the kernel, is a cost too.
  if (trend.rises != trend.falls || (additive_ && trend.rises)) return !trend.rises;
  return std::nullopt;
}

double MetricExpression::evaluate(std::span<const double> values) {
  query_->reset();
  int position = 0;
  for (const double value : values) query_->bind(++position, value);
  query_->next();
  const double result = query_->real(0);
  query_->reset();
  return std::isfinite(result) ? result : unknown;
}

}  // namespace perfvault
