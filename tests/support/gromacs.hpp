#pragma once

#include "tests/support/support.hpp"

namespace perfvault::testing {

/// The corpus's study, as gromacs/strong/2 to gromacs/strong/256. In an empty store, those are @1 to @8.
inline void import_gromacs(const Vault& vault) {
  std::vector<std::string> arguments{"import", "--app", "gromacs", "--experiment", "strong"};
  for (int ranks = 2; ranks <= 256; ranks *= 2)
    arguments.push_back(corpus_path("tau/gromacs/" + std::to_string(ranks) + ".ppk"));
  vault.output(arguments);
}

}  // namespace perfvault::testing
