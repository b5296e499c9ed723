// The rules that users add to say what a region of their application does.
#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

struct UserRule {
  std::int64_t id = 0;  // never used again in its store
  std::string application;
  Activity activity = Activity::working;
  std::string pattern;
};

/// Those of all applications, by id. A store of format 1 has none.
std::vector<UserRule> user_rules(StoreReader& store);

// The functions below run inside the caller's write transaction.

/// Gives the rule's id. A rule that the store has already keeps its own. The pattern is not checked.
std::int64_t add_user_rule(StoreReader& store, std::string_view application, Activity activity,
                           std::string_view pattern);
/// False if there is no such rule.
bool remove_user_rule(StoreReader& store, std::int64_t id);

/// Gives `to` those of `rules` that belong to `from`, in their order. Returns how many were new to it.
std::size_t copy_user_rules(StoreReader& store, const std::vector<UserRule>& rules, std::string_view from,
                            std::string_view to);

}  // namespace perfvault
