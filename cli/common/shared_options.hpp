// The options that many commands have, and what they mean.
#pragma once

#include "cli/common/output.hpp"
#include "cli/common/process.hpp"
#include "engine/registry/scope.hpp"
#include "schema/store/store.hpp"

namespace perfvault {

/// Runs `work(StoreReader&)` and returns its result, by when the store has been let go.
template <class Work>
auto read_store(const Arguments& arguments, Work work) {
  return Store(store_options(arguments), Access::read).read(work);
}

/// The parameters that are not operands, as options; and what a command line gives for all of them.
Options options_of(const Parameters& parameters);
std::vector<NamedValue> named_values(const Parameters& parameters, const Arguments& arguments);

/// --tag, --since, --until, --last
Options selection_options();
Selection selection_of(const Arguments& arguments, std::vector<std::string> patterns);
/// With all the operands as its patterns.
inline Selection selection_of(const Arguments& arguments) {
  return selection_of(arguments, arguments.operands);
}

/// Runs `work(StoreReader&, const std::vector<TrialInfo>&)` on the trials that the operands select.
template <class Work>
auto read_trials(const Arguments& arguments, Work work) {
  const Selection selection = selection_of(arguments);
  return read_store(arguments,
                    [&](StoreReader& reader) { return work(reader, select_trials(reader, selection)); });
}

/// Runs `work(TrialView&)` on the one trial that the first operand selects.
template <class Work>
auto read_trial_view(const Arguments& arguments, Work work) {
  const Selection selection = selection_of(arguments, {arguments.operands.at(0)});
  return read_store(arguments, [&](StoreReader& reader) {
    TrialView trial(reader, select_trial(reader, selection));
    return work(trial);
  });
}

}  // namespace perfvault
