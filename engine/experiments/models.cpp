#include "engine/experiments/models.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <array>
#include <cmath>
#include <iterator>
#include <map>
#include <set>
#include <unordered_map>

#include "engine/regression/measured_history.hpp"
#include "engine/trial_fields.hpp"
#include "schema/base/mention.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

constexpr std::size_t fewest_values_of_two = 3, fewest_points_of_two = 9;
constexpr double far_beyond_measured = 4;

/// Settings that spell the same numbers, as 64 and 64.0 do, are one point.
using PointRuns = std::map<ParameterPoint, std::vector<const MeasuredSetting*>>;

PointRuns by_point(const SettingsGroup& group, const std::vector<std::string>& keys) {
  PointRuns runs;
  for (const MeasuredSetting& setting : group.settings) {
    ParameterPoint point{1, 1};
    for (std::size_t key = 0; key < keys.size(); ++key) {
      point[key] = number_in(setting.key_values[key]);
      if (point[key] >= 0) continue;
      throw NotAvailable(fmt::format(
          "a model needs numbers of 0 or more, and {} has {}={}; {} gives a model for each value",
          setting.trials[0].label(), keys[key], setting.key_values[key], mention("group_by", keys[key])));
    }
    runs[point].push_back(&setting);
  }
  return runs;
}

/// Then any term of one would do for the other.
bool move_together(const std::vector<ParameterPoint>& points) {
  Moments x, y, sum;
  for (const ParameterPoint& point : points) {
    x.add(std::log1p(point[0]));
    y.add(std::log1p(point[1]));
    sum.add(std::log1p(point[0]) + std::log1p(point[1]));
  }
  return std::abs(sum.squares - x.squares - y.squares) / 2 > 0.98 * std::sqrt(x.squares * y.squares);
}

class GroupModeller {
 public:
  GroupModeller(StoreReader& reader, RegionMatcher& matcher, const ModelOptions& options, Models& result,
                const SettingsGroup& measured)
      : reader_(reader),
        matcher_(matcher),
        options_(options),
        of_(result.of),
        runs_(by_point(measured, options.over)),
        group_{measured.label},
        name_(measured.label.empty() ? of_.name : of_.name + " at " + measured.label) {}

  ModelGroup run() {
    add_total();
    if (!has_enough_points()) {
      group_.models[0].problem = "too few points";
      return std::move(group_);
    }
    if (!of_.region) add_regions();
    if (options_.predict) check_reach(*options_.predict);
    const ModelSearch search(group_.points, options_.over.size(), true);
    parallel_for(group_.models.size(), [&](std::size_t at) {
      reader_.throw_if_cancelled();
      fit(search, group_.models[at]);
    });
    if (const Model& total = group_.models[0]; !total.fits()) {
      note(
          "The best model of {} is a poor fit, and predicts nothing: its cross-validated error is {:.0f}%, "
          "above {:.0f}%.",
          name_, 100 * total.error, 100 * worst_usable_error);
    } else if (total.problem == "too uncertain") {
      note("The prediction for {} is too uncertain to give; measure nearer to it.", name_);
    }
    return std::move(group_);
  }

 private:
  template <class... Values>
  void note(fmt::format_string<Values...> form, Values&&... values) {
    of_.notes.push_back(fmt::format(form, std::forward<Values>(values)...));
  }

  void add_total() {
    Model& total = group_.models.emplace_back(of_.region ? Model{of_.region->name, of_.region->short_name}
                                                         : Model{"", of_.quantity});
    for (const auto& [point, settings] : runs_) {
      std::vector<double> values;
      for (const MeasuredSetting* setting : settings)
        std::ranges::copy(setting->values, std::back_inserter(values));
      group_.points.push_back(point);
      total.measured.push_back(quantile(std::move(values), 0.5));
      for (std::size_t key = 0; key < 2; ++key) key_values_[key].insert(point[key]);
    }
  }

  bool has_enough_points() {
    const std::vector<std::string>& keys = options_.over;
    if (keys.size() == 1) {
      if (runs_.size() >= fewest_model_points) return true;
      note("{} has too few points for a model: {} values of {} are needed, and it has {}.", name_,
           fewest_model_points, keys[0], runs_.size());
      return false;
    }
    if (runs_.size() > 2 && move_together(group_.points)) {
      throw NotAvailable(fmt::format(
          "{} and {} move together in {}, so no model can tell them apart; model over one of them", keys[0],
          keys[1], name_));
    }
    if (runs_.size() < fewest_points_of_two ||
        std::min(key_values_[0].size(), key_values_[1].size()) < fewest_values_of_two) {
      note(
          "{} has too few points for a model: {} settings with {} values of each key are needed, and it has "
          "{}, with {} of {} and {} of {}.",
          name_, fewest_points_of_two, fewest_values_of_two, runs_.size(), key_values_[0].size(), keys[0],
          key_values_[1].size(), keys[1]);
      return false;
    }
    for (std::size_t key = 0; key < 2; ++key) {
      if (key_values_[key].size() >= fewest_model_points) continue;
      note(
          "{} has only {} values of {}, so the models' terms in it are uncertain, and predict nothing beyond "
          "those values; {} are enough.",
          name_, key_values_[key].size(), keys[key], fewest_model_points);
    }
    return true;
  }

  void check_reach(const ParameterPoint& predict) {
    for (std::size_t key = 0; key < options_.over.size(); ++key) {
      const double low = *key_values_[key].begin(), high = *key_values_[key].rbegin();
      const double reach = std::max(predict[key] / high, low / predict[key]);
      if (reach > 1 && key_values_[key].size() < fewest_model_points) {
        beyond_few_points_ = true;
      } else if (reach > far_beyond_measured) {
        note(
            "{}={:g} is a factor of {:.0f} beyond the runs of {}; no model foresees a cost that has not "
            "shown yet.",
            options_.over[key], predict[key], reach, name_);
      }
    }
  }

  /// By function. A run that lacks a region has 0 of what adds up, and otherwise no value.
  std::map<std::size_t, double> region_medians(const std::vector<const MeasuredSetting*>& settings) {
    std::unordered_map<std::size_t, std::vector<double>> values;
    std::size_t runs = 0;
    for (const MeasuredSetting* setting : settings) {
      for (const TrialInfo& info : setting->trials) {
        MeasuredTrial trial(reader_, info, options_);
        const double divisor = std::fmax(1, processors_sharing(trial.measure));
        for (const MatchedRegion& one : matcher_.profile(trial.measure))
          values[one.function].push_back((options_.inclusive ? one.inclusive : one.exclusive) / divisor);
        ++runs;
      }
    }
    std::map<std::size_t, double> medians;
    for (auto& [function, own] : values) {
      if (of_.additive) own.resize(runs);
      medians[function] = quantile(std::move(own), 0.5);
    }
    return medians;
  }

  void add_regions() {
    std::map<std::size_t, std::vector<double>> measured;
    std::size_t point = 0;
    for (const auto& runs : runs_) {
      for (const auto& [function, median] : region_medians(runs.second))
        measured.try_emplace(function, runs_.size(), of_.additive ? 0 : unknown).first->second[point] =
            median;
      ++point;
    }
    std::vector<std::pair<double, std::size_t>> largest;
    std::size_t unknown_regions = 0;
    for (const auto& [function, values] : measured) {
      const Statistics all = statistics(values);
      if (std::isnan(all.sum)) ++unknown_regions;
      if (all.min < 0 || all.max > 0) largest.emplace_back(-std::abs(all.sum), function);
    }
    std::ranges::sort(largest);
    if (unknown_regions > 0)
      note("Left out of {}: {} without a value at every setting.", name_, counted(unknown_regions, "region"));
    if (options_.most_regions > 0 && largest.size() > options_.most_regions) {
      add_notes(of_.notes, {fmt::format("{} shows the smaller regions too.", mention("limit", "0"))});
      largest.resize(options_.most_regions);
    }
    std::vector<std::size_t> functions(largest.size());
    std::ranges::transform(largest, functions.begin(), [](const auto& one) { return one.second; });
    const std::vector<std::string> labels = matcher_.labels(functions);
    for (std::size_t at = 0; at < functions.size(); ++at)
      group_.models.push_back(
          {matcher_.region(functions[at]).name, labels[at], std::move(measured[functions[at]])});
  }

  void fit(const ModelSearch& search, Model& model) const {
    const FittedModel fitted = search.fit(model.measured);
    model.function = fitted.function;
    model.error = fitted.error;
    if (!of_.alike) {
      model.problem = "unlike runs";
    } else if (!model.fits()) {
      model.problem = "poor fit";
    } else if (beyond_few_points_) {
      model.problem = "too few points";
    } else if (options_.predict) {
      const Estimate estimate = fitted.at(*options_.predict);
      if (is_informative(estimate)) {
        model.prediction = estimate;
      } else {
        model.problem = "too uncertain";
      }
    }
  }

  StoreReader& reader_;
  RegionMatcher& matcher_;
  const ModelOptions& options_;
  MeasuredSettings& of_;
  PointRuns runs_;
  ModelGroup group_;
  std::string name_;
  std::array<std::set<double>, 2> key_values_;
  bool beyond_few_points_ = false;  // the prediction lies outside the values of a key that has few
};

}  // namespace

ParameterPoint parse_parameter_point(const std::vector<std::string>& texts,
                                     const std::vector<std::string>& keys) {
  ParameterPoint point{unknown, keys.size() > 1 ? unknown : 1};
  const std::string text = join(texts, ",");
  const auto refuse = [&] {
    throw UsageError(fmt::format("{} needs one number above 0 for each key, as in {}=N, and not '{}'",
                                 mention("predict"), join(keys, "=N,"), text));
  };
  for (std::string_view rest = text; !rest.empty();) {
    const std::string_view item = rest.substr(0, rest.find(','));
    rest.remove_prefix(std::min(rest.size(), item.size() + 1));
    const std::size_t equals = item.rfind('=');
    const bool is_bare = equals == std::string_view::npos && keys.size() == 1;
    const auto key = is_bare ? keys.begin() : std::ranges::find(keys, trim(item.substr(0, equals)));
    if (key == keys.end()) refuse();
    double& value = point[static_cast<std::size_t>(key - keys.begin())];
    if (!std::isnan(value)) refuse();
    value = number_in(item.substr(is_bare ? 0 : equals + 1));
    if (!(value > 0)) refuse();
  }
  if (std::isnan(point[0] + point[1])) refuse();
  return point;
}

Models fit_models(StoreReader& reader, const std::vector<TrialInfo>& trials, const ModelOptions& options) {
  RegionMatcher matcher(reader);
  Models result{.of = measure_settings(reader, matcher, trials, options), .predict = options.predict};
  for (const SettingsGroup& group : result.of.groups)
    result.groups.push_back(GroupModeller(reader, matcher, options, result, group).run());
  result.of.groups.clear();
  return result;
}

Table models_table(const Models& models) {
  const std::string& unit = models.of.unit;
  const Audience predicting = shown_if(models.predict.has_value());
  const bool has_problem = std::ranges::any_of(models.groups, [](const ModelGroup& group) {
    return std::ranges::any_of(group.models, [](const Model& model) { return !model.problem.empty(); });
  });
  Table table{{for_programs("event"),
               {"label", "Of", Style::name, Audience::people},
               {"model", unit.empty() || unit == "count" ? "Model" : "Model (" + unit + ")", Style::text},
               {"error", "Error", Style::percent},
               {"prediction", "Prediction", Style::quantity, predicting, unit},
               {"prediction_low", "95% from", Style::quantity, predicting, unit},
               {"prediction_high", "to", Style::quantity, predicting, unit},
               {"problem", "Problem", Style::text, shown_if(has_problem)},
               for_programs("points", Style::id),
               for_programs("metric"),
               for_programs("unit")},
              {},
              models.of.notes};
  std::vector<std::string> groups;
  for (const ModelGroup& group : models.groups) {
    for (const Model& model : group.models) {
      table.rows.push_back({text_or_null(model.event), model.label,
                            text_or_null(model.function.formula(models.of.keys)), model.error,
                            model.prediction.value, model.prediction.low, model.prediction.high,
                            text_or_null(model.problem), count_value(group.points.size()), models.of.metric,
                            text_or_null(unit)});
      groups.push_back(group.label);
    }
  }
  add_group_column(table, groups);
  return table;
}

}  // namespace perfvault
