// Sets a model's formula as mathematics: raised powers, a lowered base, powers of ten, and italic variables.
#pragma once

#include "reports/chart/figure.hpp"

namespace perfvault {

/// The figure, with `formula` and then `remark` under its titles. The formula is written as
/// `ModelFunction::formula` does, and `variables` are the names in it, whatever characters they hold.
Figure with_formula(Figure figure, const std::string& formula, std::vector<std::string> variables,
                    std::string remark);

}  // namespace perfvault
