#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <set>

#include "cli/common/labels.hpp"
#include "cli/common/shared_options.hpp"
#include "cli/inbox/drain.hpp"
#include "engine/upkeep/rescue.hpp"
#include "importers/common/input.hpp"
#include "schema/base/text.hpp"
#include "schema/store/upkeep.hpp"
#include "schema/store/user_rules.hpp"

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

/// Copies one store's trials. Never holds both stores' locks, so two merges in opposite directions cannot
/// wait for each other.
class StoreMerge {
 public:
  StoreMerge(Store& source, Store& target, const Arguments& arguments)
      : source_(source),
        target_(target),
        accept_damaged_names_(arguments.has("accept-damaged-names")),
        replaces_(arguments.has("replace")) {}

  /// False if anything was left out.
  bool run() {
    std::vector<TrialInfo> trials;
    std::vector<UserRule> rules;
    std::vector<TrialId> lost;
    bool is_whole = attempt([&] {
      source_.read([&](StoreReader& reader) {
        trials = reader.trials();
        rules = user_rules(reader);
        lost = lost_trials(reader);
      });
    });
    copy_rules(rules);
    for (const TrialInfo& trial : trials) identities_.insert(identity(trial));
    for (const TrialInfo& trial : trials) is_whole = copy_trial(trial) && is_whole;
    if (has_replaced_) target_.write(remove_unused_rows);
    for (const TrialId id : lost)
      print_error(fmt::format("{} has rows of a trial @{} that it does not list; they are left out",
                              source_.path(), number(id)));
    if (has_rescuable_trials_)
      print_notes(
          {"Where only names are damaged, the values can be saved: merge again with "
           "--accept-damaged-names."});
    return is_whole && lost.empty();
  }

 private:
  /// Tells apart trials of equal content, and stays the same in a copy.
  static std::string identity(const TrialInfo& trial) {
    return join({trial.full_name(), trial.imported_at, trial.content_hash}, "\n");
  }

  void copy_rules(const std::vector<UserRule>& rules) {
    if (rules.empty()) return;
    std::map<std::string, std::size_t> gained;
    for (const UserRule& rule : rules) gained[rule.application];
    target_.write([&](StoreReader& reader) {
      for (auto& [application, count] : gained)
        count = copy_user_rules(reader, rules, application, application);
    });
    for (const auto& [application, count] : gained) {
      if (count > 0)
        print_notes({fmt::format("Merged {} for {}.", counted(count, "activity rule"), application)});
    }
  }

  /// The target's trial that stands for this one. Each stands for one only, since an experiment may have
  /// several trials of equal content.
  std::optional<TrialInfo> counterpart(StoreReader& reader, const TrialInfo& trial) const {
    std::vector<TrialInfo> same = trials_with_content(reader, trial);
    std::erase_if(same, [&](const TrialInfo& other) { return taken_.contains(other.id); });
    auto found = std::ranges::find(same, identity(trial), identity);
    if (found == same.end())
      found = std::ranges::find_if(
          same, [&](const TrialInfo& other) { return !identities_.contains(identity(other)); });
    return found == same.end() ? std::nullopt : std::optional(*found);
  }

  PackedTrial read_or_rescue(StoreReader& reader, const TrialInfo& trial) {
    try {
      return read_packed(reader, trial);
    } catch (const DamagedTrial&) {
      std::optional<PackedTrial> rescued = read_despite_damaged_names(reader, trial.id);
      has_rescuable_trials_ = has_rescuable_trials_ || (rescued && !accept_damaged_names_);
      if (!rescued || !accept_damaged_names_) throw;
      print_notes({fmt::format("{}: {}", trial.label(), rescued->trial.notes.back().message)});
      return std::move(*rescued);
    }
  }

  static bool is_outdated(const TrialInfo& held, const TrialInfo& offered) {
    return held.importer_version < offered.importer_version;
  }
  bool wants(const std::optional<TrialInfo>& held, const TrialInfo& offered) const {
    return !held || (replaces_ && is_outdated(*held, offered));
  }

  bool copy_trial(const TrialInfo& trial) {
    const auto find = [&](StoreReader& reader) { return counterpart(reader, trial); };
    const std::optional<TrialInfo> found = target_.read(find);
    Stored stored{found.value_or(trial), false};
    if (wants(found, trial)) {
      PackedTrial packed;
      const auto read = [&](StoreReader& reader) { packed = read_or_rescue(reader, trial); };
      if (!attempt([&] { source_.read(read); })) return false;
      stored = target_.write([&](StoreReader& reader) {
        const std::optional<TrialInfo> held = find(reader);  // another merge may have been quicker
        if (!held) return write_trial(target_, reader, packed, SameContent::add);
        return wants(held, trial) ? replace_trial(target_, reader, packed, *held) : Stored{*held, false};
      });
    }
    taken_.insert(stored.info.id);
    has_replaced_ = has_replaced_ || stored.is_replaced;
    print_result(stored_line(stored, fmt::format("{} of {}", trial.label(), source_.path()),
                             stored.is_replaced ? "Replaced" : "Merged"));
    if (!stored.is_new) tell_what_is_left_out(trial, stored.info);
    return true;
  }

  void tell_what_is_left_out(const TrialInfo& skipped, const TrialInfo& held) {
    if (is_outdated(held, skipped)) {
      print_notes(
          {fmt::format("{} was read by an older importer; merge again with --replace to take the newer "
                       "reading, under the same id and tags.",
                       held.label())});
    }
    const Tags kept = target_.read([&](StoreReader& reader) { return reader.tags(held); });
    std::vector<std::string> left_out;
    for (const auto& [key, value] : source_.read([&](StoreReader& reader) { return reader.tags(skipped); })) {
      if (!kept.contains(key) || kept.at(key) != value) left_out.push_back(fmt::format("{}={}", key, value));
    }
    if (left_out.empty()) return;
    print_notes({fmt::format("Left out {}, since {} keeps its tags; 'perfvault tag @{} KEY=VALUE' sets one.",
                             join(left_out, ", "), held.label(), number(held.id))});
  }

  Store& source_;
  Store& target_;
  bool accept_damaged_names_;
  bool replaces_;
  bool has_replaced_ = false;
  bool has_rescuable_trials_ = false;
  std::set<std::string> identities_;  // of the source's trials
  std::set<TrialId> taken_;           // the target's trials that stand for one of them
};

int run_merge(const Arguments& arguments) {
  std::optional<Store> target;
  bool all_copied = true;
  for (const std::string& path : arguments.operands) {
    StoreOptions options = store_options(arguments);
    if (is_folder(path)) {
      const auto policy = arguments.has("replace") ? SameContent::replace_outdated : SameContent::skip;
      all_copied = drain(Inbox(path), options, policy) && all_copied;
      continue;
    }
    options.path = path;
    std::optional<Store> source;
    const bool opened = attempt([&] {
      if (access(path.c_str(), F_OK) != 0 && errno == ENOENT)
        throw Error(fmt::format("there is no store at {}, and no inbox; check the path", path));
      source.emplace(options, Access::read);
    });
    if (opened && !target) target.emplace(store_options(arguments), Access::create);
    all_copied = opened && StoreMerge(*source, *target, arguments).run() && all_copied;
  }
  return all_copied ? exit_status::done : exit_status::failed;
}

Command describe_merge() {
  return {
      .name = "merge",
      .topic = Topic::keep,
      .operands = "STORE|INBOX...",
      .most_operands = any_number,
      .summary = "Copy trials from other stores or an inbox, skipping those that are here already",
      .details =
          "Trials keep their names, dates and tags, and get new ids. Activity rules are copied too. The "
          "other stores are not changed. Each trial is copied whole or not at all, so an interrupted "
          "merge can simply be run again.\n"
          "A folder is an inbox, in which import and record have left trials with --inbox. Its files are "
          "removed once their trials are stored, and a damaged one is set aside.",
      .options =
          {{.name = "accept-damaged-names",
            .help =
                "also copy trials whose values are sound but whose region names are damaged, with a warning"},
           {.name = "replace", .help = "replace trials of the same content that an older importer read"}},
      .examples = {"perfvault merge --db team.db jobs/*.db", "perfvault merge --db team.db /project/inbox"},
      .run = run_merge};
}

const Registration merge_command(describe_merge);

}  // namespace
}  // namespace perfvault
