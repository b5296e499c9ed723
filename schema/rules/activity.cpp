#include "schema/rules/activity.hpp"

#include <fmt/core.h>
#include <regex.h>

#include <algorithm>
#include <array>

#include "schema/base/error.hpp"
#include "schema/rules/rule_matcher.hpp"

namespace perfvault {

struct NamePattern::Compiled {
  regex_t regex{};
  ~Compiled() { regfree(&regex); }
};

NamePattern::NamePattern(const std::string& text) {
  if (text.empty()) return;
  compiled_ = std::make_shared<Compiled>();
  if (const int code = regcomp(&compiled_->regex, text.c_str(), REG_EXTENDED | REG_NOSUB); code != 0) {
    std::array<char, 200> reason{};
    regerror(code, &compiled_->regex, reason.data(), reason.size());
    throw UsageError(fmt::format("'{}' is not a POSIX extended regular expression: {}", text, reason.data()));
  }
}

bool NamePattern::found_in(const std::string& name) const {
  return compiled_ && regexec(&compiled_->regex, name.c_str(), 0, nullptr, 0) == 0;
}

namespace {

/// The traits that say why time is not work. They pass from a call to all that it calls.
constexpr Traits reasons =
    trait::startup | trait::internal | trait::external | trait::gpu_wait | trait::preempted;

/// What the rules say of one region.
struct Ruling {
  std::optional<Activity> activity;
  Traits traits = 0;
  bool is_added = false;     // a user's stored rule, which holds even under an MPI call
  bool is_replaced = false;  // a built-in rule had it, and a pattern was given in that rule's place
};

class RegionRules {
 public:
  RegionRules(std::span<const Event> events, const ActivityRules& rules) : matcher_(events) {
    if (rules.communication)
      replacing_.emplace_back(Activity::communication, NamePattern(*rules.communication));
    if (rules.idle) replacing_.emplace_back(Activity::idle, NamePattern(*rules.idle));
    for (auto rule = rules.added.rbegin(); rule != rules.added.rend(); ++rule) {
      if (!is_replaced(rule->first)) added_.emplace_back(rule->first, NamePattern(rule->second));
    }
  }

  Ruling of(const Event& region) const {
    const RuntimeRule* rule = matcher_.match(region);
    Ruling ruling{rule != nullptr ? rule->activity : std::nullopt, rule != nullptr ? rule->traits : 0};
    // A format knows its own states, but it takes any that it does not know for work.
    if (region.activity && !(region.activity == Activity::working && ruling.activity)) {
      if (region.activity != ruling.activity) ruling.traits = 0;
      ruling.activity = region.activity;
    }
    const auto overrule = [&](Activity activity, bool is_added) {
      constexpr Traits identity = trait::openmp | trait::forks | trait::task;
      const Traits kept =
          activity == ruling.activity ? ruling.traits & ~trait::internal : ruling.traits & identity;
      return Ruling{activity, kept, is_added};
    };
    for (const auto& [activity, pattern] : replacing_) {
      if (pattern.found_in(region.name)) return overrule(activity, false);
    }
    for (const auto& [activity, pattern] : added_) {
      if (pattern.found_in(region.name)) return overrule(activity, true);
    }
    if (!ruling.activity || !is_replaced(*ruling.activity)) return ruling;
    return {std::nullopt, ruling.traits & ~reasons, false, (ruling.traits & trait::own_time) == 0};
  }

 private:
  using Patterns = std::vector<std::pair<Activity, NamePattern>>;
  bool is_replaced(Activity activity) const {
    return std::ranges::any_of(replacing_, [&](const auto& entry) { return entry.first == activity; });
  }

  RuleMatcher matcher_;
  Patterns replacing_, added_;
};

/// What a path passes on to its callees.
struct Inheritance {
  EventClass passed;
  bool is_replaced = false;  // the runtime's frames below belong to a call that no rule now names
};

EventClass classify_call(const Ruling& own, const EventClass& caller, Inheritance& state) {
  const Activity above = state.passed.activity;
  const Traits identity = own.traits & ~reasons;
  if (above == Activity::communication && !own.is_added) {
    state.passed.traits |= own.traits & trait::startup;
    if (own.activity == above && (own.traits & trait::internal) == 0) state.passed.traits &= ~trait::internal;
  } else if (own.activity && (own.traits & trait::own_time) != 0 && !own.is_added) {
    if (above == Activity::working && !state.is_replaced) return {*own.activity, own.traits};
  } else if (own.activity) {
    // A sleep inside a barrier is still a wait for the team.
    if (own.activity != above) state = {{*own.activity, own.traits & reasons}};
    if (own.activity == caller.activity && caller.has(trait::own_time)) state.passed.traits = 0;
  } else if ((own.traits & trait::follows_caller) != 0 && caller.has(trait::own_time)) {
    state.passed = {caller.activity};
  }
  state.is_replaced = own.activity != Activity::working && (state.is_replaced || own.is_replaced);
  return {state.passed.activity, state.passed.traits | identity};
}

}  // namespace

std::vector<EventClass> classify_events(std::span<const Event> events, const ActivityRules& rules) {
  const RegionRules region_rules(events, rules);
  std::vector<Ruling> rulings(events.size());
  std::vector<Inheritance> states(events.size());
  std::vector<EventClass> classes(events.size());
  for (std::size_t at = 0; at < events.size(); ++at) {
    const Event& event = events[at];
    if (event.kind != EventKind::path) {
      rulings[at] = region_rules.of(event);
      classes[at] = {rulings[at].activity.value_or(Activity::working), rulings[at].traits};
      continue;
    }
    if (event.parent != no_event) {
      states[at] = states[event.parent];
      classes[at] = classes[event.parent];
    }
    if (event.is_frame()) classes[at] = classify_call(rulings[event.region], classes[at], states[at]);
  }
  return classes;
}

ThreadActivities::ThreadActivities(std::span<const Event> events, std::span<const Thread> threads,
                                   const ActivityRules& rules, const RegionScan& scan)
    : classes_(classify_events(events, rules)), seen_(threads.size()) {
  const auto is_other = [](const Thread& thread) { return !is_main_thread(thread); };
  if (std::ranges::none_of(threads, is_other)) return;

  std::vector<EventIndex> of_openmp;
  for (EventIndex event = 0; event < events.size(); ++event) {
    if (events[event].kind == EventKind::region && classes_[event].has(trait::openmp))
      of_openmp.push_back(event);
  }
  if (!of_openmp.empty()) {
    scan(of_openmp, [&](EventIndex event, const Column& column) {
      for (const ThreadIndex thread : column.threads) {
        if (thread < seen_.size()) seen_[thread] |= classes_[event].traits;
      }
    });
  }
  if (rules.idle) return;

  idle_in_.resize(threads.size());
  for (ThreadIndex thread = 0; thread < threads.size(); ++thread) {
    // Unless the parallel regions are timed, a worker's root holds their work too.
    const bool waits_for_regions =
        is_other(threads[thread]) && !of_openmp.empty() && (seen_[thread] & trait::forks) == 0;
    if (waits_for_regions || threads[thread].kind == ThreadKind::gpu) idle_in_[thread] = trait::thread_root;
    if (waits_for_regions && is_in_openmp_team(thread)) idle_in_[thread] |= trait::pthread_root;
    idle_roots_ |= idle_in_[thread];
  }
}

}  // namespace perfvault
