// Whether noise that is not plain could have made a step: noise that lasts from run to run, or that has
// levels of its own.
#pragma once

#include <span>

#include "engine/regression/signal.hpp"

namespace perfvault {

/// That AR(1) noise alone makes as clear a steady rise or fall, over all or a part of these values. They
/// must be free of outliers.
double chance_of_drift(std::span<const double> values);

/// The chances are for one place, and two-sided. The signal must outlive it.
class NoiseModel {
 public:
  /// The noise is what `levels`, which follow one another, leave of the signal.
  NoiseModel(const Signal& signal, const std::vector<Stretch>& levels);

  /// Of such a step in AR(1) noise with the same correlation, by generalised least squares.
  double chance_if_correlated(Stretch left, Stretch right, const Level& before, const Level& after) const;
  /// That these runs, drawn in any order, part so well. It holds for independent noise of any shape.
  double chance_if_shuffled(Stretch left, Stretch right, const Level& before, const Level& after) const;
  /// That the shorter level is one more spell, as on a slow node, where the series has had several others at
  /// that value. 0 where it has not.
  double chance_if_spell(Stretch left, Stretch right, const Level& before, const Level& after) const;

  /// As `settled_step`, but in correlated noise the jump between two runs says most.
  std::size_t settled(Stretch runs, std::size_t step) const;

 private:
  const Signal& signal_;
  double seen_correlation_ = 0;  // between the noise of neighbouring runs
  double correlation_ = 0;       // with what fitting the levels has taken from it
  std::vector<double> moves_;    // see `moves_between`
};

}  // namespace perfvault
