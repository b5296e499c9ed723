#include <fmt/core.h>

#include "cli/common/filing.hpp"
#include "cli/common/shared_options.hpp"

namespace perfvault {
namespace {

/// Runs `step`, and reports its Error without stopping the rest. False if there was one.
template <class Step>
bool attempt(Step step) {
  try {
    step();
    return true;
  } catch (const Error& error) {
    print_error(error.what());
    return false;
  }
}

/// Never holds both stores' locks, so two merges in opposite directions cannot wait for each other.
bool copy_trial(Store& source, const TrialInfo& trial, Store& target) {
  const std::string origin = fmt::format("{} of {}", trial.label(), source.path());
  if (const auto same = target.read([&](StoreReader& reader) { return find_same_content(reader, trial); })) {
    print_result(stored_line({*same, false}, origin));
    return true;
  }
  PackedTrial packed;
  if (!attempt(
          [&] { packed = source.read([&](StoreReader& reader) { return read_packed(reader, trial); }); }))
    return false;
  print_result(stored_line(add_trial(target, std::move(packed)), origin, "Merged"));
  return true;
}

int run_merge(const Arguments& arguments) {
  std::optional<Store> target;
  bool all_copied = true;
  for (const std::string& path : arguments.operands) {
    std::optional<Store> source;
    std::vector<TrialInfo> trials;
    const bool opened = attempt([&] {
      source.emplace(StoreOptions{path, store_options(arguments).wait_s}, Access::read);
      trials = source->read([](StoreReader& reader) { return reader.trials(); });
    });
    if (opened && !target) target.emplace(store_options(arguments), Access::create);
    all_copied = all_copied && opened;
    for (const TrialInfo& trial : trials) all_copied = copy_trial(*source, trial, *target) && all_copied;
  }
  return all_copied ? exit_status::done : exit_status::failed;
}

Command describe_merge() {
  return {.name = "merge",
          .topic = Topic::keep,
          .operands = "STORE...",
          .most_operands = any_number,
          .summary = "Copy other stores' trials in, skipping those that are here",
          .details =
              "Trials keep their names, dates and tags, and get new ids. The other stores are not changed. "
              "Each trial is copied whole or not at all, so an interrupted merge can simply be run again.",
          .examples = {"perfvault merge --db team.db jobs/*.db"},
          .run = run_merge};
}

const Registration merge_command(describe_merge);

}  // namespace
}  // namespace perfvault
