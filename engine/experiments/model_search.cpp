#include "engine/experiments/model_search.hpp"

#include <algorithm>
#include <cmath>
#include <iterator>
#include <map>
#include <span>

namespace perfvault {
namespace {

/// Of so many forms, one always fits noise a little better than a simpler one does.
constexpr double gain_needed = 2;
/// As in Extra-P, a part smaller than this fraction of the values counts for nothing.
constexpr double least_part = 5e-4;
/// Of the forms of one kind, so many with the least misfit are cross-validated.
constexpr std::size_t most_validated = 48;

/// A logarithm is negative below 1, and a falling term has no value at 0.
std::vector<Growth> growths_from(double least, bool may_fall) {
  std::vector<Growth> growths = candidate_growths();
  growths.insert(growths.begin(), Growth{});
  if (may_fall && least > 0) std::ranges::copy(falling_growths(), std::back_inserter(growths));
  if (least < 1) std::erase_if(growths, [](const Growth& growth) { return growth.log_power > 0; });
  return growths;
}

}  // namespace

struct ModelSearch::Candidate {
  const Form* form;
  RelativeFit fit;
  double error = unknown;
};

class ModelSearch::Fitter {
 public:
  Fitter(const ModelSearch& search, std::span<const double> values)
      : search_(search), data_(values), u_(values.size()), v_(values.size()) {
    candidates_.reserve(search.forms_.size());
    for (const Form& form : search.forms_) {
      if (form.unknowns + 2 > values.size()) continue;
      fill_columns(form);
      if (const RelativeFit fit(data_, u_, v_); fit.is_determined()) candidates_.push_back({&form, fit});
    }
  }

  FittedModel run() {
    const Candidate& chosen = choose();
    FittedModel model{{chosen.fit.at(0, 0)}, chosen.error, rivals_of(*chosen.form)};
    for (std::size_t at = 0; at < 2; ++at) {
      if (const TermIndex& term = chosen.form->terms[at]; term != TermIndex{})
        model.function.terms.push_back({chosen.fit.coefficients()[at], search_.growths_of(term)});
    }
    if (std::abs(model.function.constant) < least_part * data_.smallest) model.function.constant = 0;
    return model;
  }

 private:
  void fill_columns(const Form& form) {
    for (std::size_t term = 0; term < 2; ++term) {
      const double* first = search_.columns_[0][form.terms[term][0]].data();
      const double* second = search_.columns_[1][form.terms[term][1]].data();
      double* column = (term == 0 ? u_ : v_).data();
      for (std::size_t at = 0, size = u_.size(); at < size; ++at) column[at] = first[at] * second[at];
    }
  }

  /// Of equal ones, the mildest.
  Candidate& best_of(std::vector<Candidate*> kind) {
    const auto end = kind.begin() + static_cast<std::ptrdiff_t>(std::min(kind.size(), most_validated));
    std::nth_element(kind.begin(), end - 1, kind.end(), [](const Candidate* a, const Candidate* b) {
      return a->fit.misfit() < b->fit.misfit();
    });
    kind.erase(end, kind.end());
    std::ranges::sort(kind);
    Candidate* best = kind.front();
    for (Candidate* candidate : kind) {
      fill_columns(*candidate->form);
      candidate->error = candidate->fit.leave_one_out_error(data_, u_, v_);
      if (candidate->error < best->error - 1e-9) best = candidate;
    }
    return *best;
  }

  /// Among few points it must halve the error. Many points can show a smaller gain to be no chance.
  bool clearly_beats(const Candidate& richer, const Candidate& simpler) const {
    if (simpler.error < least_part / 4 || !(richer.error < simpler.error)) return false;
    const auto freedom = static_cast<double>(u_.size() - richer.form->unknowns);
    const auto added =
        static_cast<double>(std::max<std::size_t>(richer.form->unknowns - simpler.form->unknowns, 1));
    const double chance =
        fisher_tail((simpler.fit.misfit() / richer.fit.misfit() - 1) * freedom / added, added, freedom);
    const bool is_first_term = simpler.form->unknowns == 1 && richer.form->unknowns == 3;
    return chance < 0.001 || (richer.error * gain_needed < simpler.error && (is_first_term || chance < 0.02));
  }

  /// A cost is a sum of parts, so a form with a negative coefficient counts as the richer.
  const Candidate& choose() {
    std::map<std::size_t, std::vector<Candidate*>> kinds;
    for (Candidate& candidate : candidates_) {
      const auto [first, second] = candidate.fit.coefficients();
      kinds[2 * candidate.form->unknowns + (first < 0 || second < 0 ? 1 : 0)].push_back(&candidate);
    }
    const Candidate* chosen = nullptr;
    for (auto& kind : kinds) {
      const Candidate& best = best_of(std::move(kind.second));
      if (chosen == nullptr || clearly_beats(best, *chosen)) chosen = &best;
    }
    return *chosen;
  }

  /// Where a parameter does not matter, steep terms that fit the noise would only blur the answer. Such a
  /// parameter is given the mildest growth alone.
  static bool is_rival(const Form& form, const Form& chosen) {
    const auto steepest = [](const Form& of, std::size_t parameter) {
      return std::max(of.terms[0][parameter], of.terms[1][parameter]);
    };
    for (std::size_t parameter = 0; parameter < 2; ++parameter) {
      if (steepest(chosen, parameter) == 0 && steepest(form, parameter) > 1) return false;
    }
    // Few points cannot tell a sum of two parameters from their product.
    const bool has_both = steepest(form, 0) > 0 && steepest(form, 1) > 0;
    return form.unknowns <= std::max<std::size_t>(chosen.unknowns, 3) || (has_both && chosen.unknowns > 1);
  }

  /// A profile likelihood: the forms that do not fit significantly worse than the best.
  std::vector<FittedModel::Rival> rivals_of(const Form& chosen) const {
    std::vector<const Candidate*> all;
    double least_misfit = HUGE_VAL;
    std::size_t unknowns = 2;
    for (const Candidate& candidate : candidates_) {
      if (!is_rival(*candidate.form, chosen)) continue;
      all.push_back(&candidate);
      least_misfit = std::min(least_misfit, candidate.fit.misfit());
      if (chosen.unknowns > 1) unknowns = std::max(unknowns, candidate.form->unknowns);
    }
    const auto freedom = static_cast<double>(u_.size() - unknowns);
    const double allowed = least_misfit * (1 + std::pow(student_critical(0.025, freedom), 2) / freedom);
    std::vector<FittedModel::Rival> rivals;
    for (const Candidate* candidate : all) {
      if (candidate->fit.misfit() > allowed) continue;
      const auto& [first, second] = candidate->form->terms;
      rivals.push_back({{search_.growths_of(first), search_.growths_of(second)},
                        candidate->fit,
                        allowed - candidate->fit.misfit()});
    }
    return rivals;
  }

  const ModelSearch& search_;
  WeightedValues data_;
  std::vector<double> u_, v_;  // the two terms of one form, at each point
  std::vector<Candidate> candidates_;
};

Estimate FittedModel::at(const ParameterPoint& point) const {
  const double value = function(point);
  Estimate estimate{value, value, value};
  for (const Rival& rival : rivals) {
    const double u = growth_at(rival.terms[0], point), v = growth_at(rival.terms[1], point);
    const double centre = rival.fit.at(u, v);
    const double reach = std::sqrt(rival.slack * (centre * centre + rival.fit.variance_at(u, v)));
    estimate.low = std::min(estimate.low, centre - reach);
    estimate.high = std::max(estimate.high, centre + reach);
  }
  return estimate;
}

ModelSearch::ModelSearch(const std::vector<ParameterPoint>& points, std::size_t parameters, bool may_fall) {
  for (std::size_t parameter = 0; parameter < 2; ++parameter) {
    const auto value = [&](const ParameterPoint& point) { return point[parameter]; };
    growths_[parameter] = parameter < parameters
                              ? growths_from(value(std::ranges::min(points, {}, value)), may_fall)
                              : std::vector<Growth>(1);
    for (const Growth& growth : growths_[parameter]) {
      std::vector<double>& column = columns_[parameter].emplace_back();
      for (const ParameterPoint& point : points) column.push_back(growth(value(point)));
    }
  }
  add_forms(parameters);
}

FittedModel ModelSearch::fit(std::span<const double> values) const { return Fitter(*this, values).run(); }

void ModelSearch::add_forms(std::size_t parameters) {
  const auto add = [&](std::size_t unknowns, TermIndex first, TermIndex second = {}) {
    forms_.push_back({{first, second}, unknowns});
  };
  add(1, {});
  for (std::size_t x = 1; x < growths_[0].size(); ++x) add(3, {x, 0});
  for (std::size_t y = 1; y < growths_[1].size(); ++y) add(3, {0, y});
  // Shared work and an overhead, as in a run time that falls with the processors and then rises again.
  const auto shared =
      static_cast<std::size_t>(std::ranges::find(growths_[0], Growth{-1, 1}) - growths_[0].begin());
  for (std::size_t x = 1; x < growths_[0].size(); ++x) {
    if (parameters == 1 && shared < growths_[0].size() && growths_[0][x].numerator >= 0)
      add(4, {shared, 0}, {x, 0});
    for (std::size_t y = 1; y < growths_[1].size(); ++y) {
      add(4, {x, y});
      add(5, {x, 0}, {0, y});
      add(5, {x, 0}, {x, y});
      add(5, {0, y}, {x, y});
    }
  }
}

GrowthPair ModelSearch::growths_of(const TermIndex& term) const {
  return {growths_[0][term[0]], growths_[1][term[1]]};
}

}  // namespace perfvault
