// Simulated runs whose true call stacks are known, so that any focus can be worked out from them directly.
#pragma once

#include <algorithm>
#include <random>
#include <set>

#include "schema/base/text.hpp"
#include "tests/readers/inputs.hpp"

namespace perfvault::testing {

using Stack = std::vector<std::string>;
/// One thread's own seconds in each stack. Every stack's callers are there too.
using StackSeconds = std::map<Stack, double>;

inline bool holds(const Stack& stack, const std::string& name) { return std::ranges::count(stack, name) > 0; }

inline StackSeconds random_stacks(std::mt19937& random, bool recursive) {
  StackSeconds stacks{{{"main"}, 1}, {{"main", "b"}, 2}};
  for (int added = 0; added < 14; ++added) {
    Stack stack = std::next(stacks.begin(), static_cast<std::ptrdiff_t>(random() % stacks.size()))->first;
    const std::string callee(1, static_cast<char>('a' + random() % 5));
    if (!recursive && stack.size() > 1 && callee <= stack.back()) continue;
    stack.push_back(callee);
    stacks[stack] += static_cast<double>(1 + random() % 9);
  }
  return stacks;
}

/// What TAU measures with this TAU_CALLPATH_DEPTH; 1 gives a flat profile.
inline std::string tau_profile(const StackSeconds& stacks, std::size_t depth) {
  std::map<std::string, TauTimer> timers;
  for (const auto& [stack, seconds] : stacks) {
    std::set<std::string> open;  // a timer that runs already is not started again
    for (std::size_t length = 1; length <= stack.size(); ++length) {
      const auto end = stack.begin() + static_cast<std::ptrdiff_t>(length);
      const Stack chain(end - static_cast<std::ptrdiff_t>(std::min(length, depth)), end);
      for (const std::string& name : std::set{chain.back(), join(chain, " => ")}) {
        TauTimer& timer = timers.try_emplace(name, TauTimer{name}).first->second;
        if (length == stack.size()) timer.exclusive_s += seconds;
        if (open.insert(name).second) timer.inclusive_s += seconds;
      }
    }
  }
  std::vector<TauTimer> list;
  list.reserve(timers.size());
  for (const auto& entry : timers) list.push_back(entry.second);
  return tau_file(list);
}

/// Imports a TAU run with a rank for each entry, as app/runs/NAME.
inline void import_ranks(const Vault& vault, const std::string& name, const std::vector<StackSeconds>& ranks,
                         std::size_t depth, const std::string& tag = "kind=test") {
  for (std::size_t rank = 0; rank < ranks.size(); ++rank)
    vault.write(fmt::format("{}/profile.{}.0.0", name, rank), tau_profile(ranks[rank], depth));
  vault.output({"import", "--app", "app", "--experiment", "runs", "--tag", tag, vault.path(name)});
}

/// "label value" of each row, to six digits.
inline std::vector<std::string> listed(const std::vector<Row>& table, const std::string& key) {
  std::vector<std::string> lines;
  lines.reserve(table.size());
  for (const Row& row : table) lines.push_back(fmt::format("{} {:g}", row.text("label"), row.number(key)));
  return lines;
}

}  // namespace perfvault::testing
