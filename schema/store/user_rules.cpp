#include "schema/store/user_rules.hpp"

#include "schema/store/stored_rows.hpp"

namespace perfvault {
namespace {

std::int64_t find_user_rule(StoreReader& store, std::string_view application, Activity activity,
                            std::string_view pattern) {
  Query& find = store.rows().prepared(
      "SELECT id FROM main.activity_rule WHERE application = ? AND activity = ? AND pattern = ?");
  return first_integer(find.with(application, word(activity), pattern));
}

}  // namespace

std::vector<UserRule> user_rules(StoreReader& store) {
  if (store.rows().format() == 1) return {};
  Query& query =
      store.rows().prepared("SELECT id, application, activity, pattern FROM main.activity_rule ORDER BY id");
  return all_rows(query.with(), [](const Query& row) {
    return UserRule{row.integer(0), row.text(1), from_word<Activity>(row.bytes(2)), row.text(3)};
  });
}

std::int64_t add_user_rule(StoreReader& store, std::string_view application, Activity activity,
                           std::string_view pattern) {
  if (const std::int64_t id = find_user_rule(store, application, activity, pattern)) return id;
  Query(store.connection(), "INSERT INTO main.activity_rule VALUES (NULL, ?, ?, ?)")
      .with(application, word(activity), pattern)
      .run();
  return find_user_rule(store, application, activity, pattern);
}

bool remove_user_rule(StoreReader& store, std::int64_t id) {
  Query(store.connection(), "DELETE FROM main.activity_rule WHERE id = ?").with(id).run();
  return first_integer(Query(store.connection(), "SELECT changes()").with()) > 0;
}

std::size_t copy_user_rules(StoreReader& store, const std::vector<UserRule>& rules, std::string_view from,
                            std::string_view to) {
  std::size_t added = 0;
  for (const UserRule& rule : rules) {
    if (rule.application != from || find_user_rule(store, to, rule.activity, rule.pattern) != 0) continue;
    add_user_rule(store, to, rule.activity, rule.pattern);
    ++added;
  }
  return added;
}

}  // namespace perfvault
