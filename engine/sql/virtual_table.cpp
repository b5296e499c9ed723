#include "engine/sql/virtual_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <sstream>

#include "engine/sql/table_lookup.hpp"
#include "schema/base/text.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/query.hpp"
#include "schema/store/sqlite_api.hpp"

namespace perfvault {
namespace {

using Relation = TableScan::Relation;

/// What the open cursors on a table share. SQLite opens a new one each time that it runs a subquery, and then
/// closes the last, whose lookup the new one takes over.
struct SharedByCursors {
  explicit SharedByCursors(sqlite3* connection)
      : reader(connection), changes(sqlite3_total_changes(connection)) {}
  StoreReader reader;
  int changes;  // by this connection; an open cursor keeps other writers out
  std::multimap<std::string, std::unique_ptr<TableLookup>, std::less<>> idle_lookups;  // by plan
  std::map<decltype(RowKey::group), std::uint64_t> group_numbers;                      // for row ids
};

struct OpenTable : sqlite3_vtab {
  const VirtualTable* definition = nullptr;
  sqlite3* connection = nullptr;
  std::weak_ptr<SharedByCursors> shared;
};

struct OpenCursor : sqlite3_vtab_cursor {
  std::shared_ptr<SharedByCursors> shared;
  decltype(SharedByCursors::idle_lookups)::node_type held;
  bool has_row = false;

  TableLookup& lookup() const { return *held.mapped(); }
  void give_back() { shared->idle_lookups.insert(std::exchange(held, {})); }
};

OpenTable& table_of(sqlite3_vtab* table) { return *static_cast<OpenTable*>(table); }
OpenCursor& cursor_of(sqlite3_vtab_cursor* cursor) { return *static_cast<OpenCursor*>(cursor); }

/// No exception may cross a C callback.
template <class Work>
int guarded(sqlite3_vtab* table, Work work) {
  try {
    work();
    return SQLITE_OK;
  } catch (const std::exception& error) {
    sqlite3_free(table->zErrMsg);
    table->zErrMsg = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}

/// The extension can be loaded beside any file.
void expect_a_readable_store(sqlite3* connection) {
  Query mark(connection, "PRAGMA main.application_id"), format(connection, "PRAGMA main.user_version");
  if (!mark.next() || mark.integer(0) != application_id)
    throw Error("the main database is not a perfvault store");
  if (format.next() && format.integer(0) <= static_cast<std::int64_t>(migrations().size())) return;
  throw Error(fmt::format(
      "the store has format {}, and this extension reads up to format {}; install a newer perfvault",
      format.integer(0), migrations().size()));
}

/// An older SQLite tests a function's arguments after a LEFT JOIN, and so drops rows without a word.
void expect_sound_joins(const VirtualTable& table) {
  if (table.columns.back().pushdown != Pushdown::argument || sqlite3_libversion_number() >= 3'032'000) return;
  throw Error(
      fmt::format("{}() needs SQLite 3.32 or newer, and this is {}; run the query with 'perfvault sql'",
                  table.name, sqlite3_libversion()));
}

int connect(sqlite3* connection, void* data, int, const char* const*, sqlite3_vtab** opened, char**) try {
  const auto* definition = static_cast<const VirtualTable*>(data);
  std::vector<std::string> columns;
  for (const VirtualColumn& column : definition->columns) {
    columns.push_back(fmt::format("\"{}\" {}{}", column.name, column.type,
                                  column.pushdown == Pushdown::argument ? " HIDDEN" : ""));
  }
  const int result =
      sqlite3_declare_vtab(connection, ("CREATE TABLE x(" + join(columns, ", ") + ")").c_str());
  if (result == SQLITE_OK) *opened = new OpenTable{{}, definition, connection};
  return result;
} catch (const std::bad_alloc&) {
  return SQLITE_NOMEM;
}

/// Whether a condition is known to be no join's. Each value of an IN list would cost a pass.
bool is_constant_or_list([[maybe_unused]] sqlite3_index_info* info, [[maybe_unused]] int at) {
#if SQLITE_VERSION_NUMBER >= 3038000
  sqlite3_value* value = nullptr;
  if (sqlite3_libversion_number() >= 3'038'000)
    return sqlite3_vtab_in(info, at, -1) != 0 || sqlite3_vtab_rhs_value(info, at, &value) == SQLITE_OK;
#endif
  return false;
}

/// None for a condition that is best left to SQLite.
std::optional<Relation> relation_for(const VirtualColumn& column, sqlite3_index_info* info, int at) {
  const int operation = info->aConstraint[at].op;
  if (column.type.empty() || lower_case(sqlite3_vtab_collation(info, at)) != "binary") return std::nullopt;
  if (column.pushdown == Pushdown::none && is_constant_or_list(info, at)) return std::nullopt;
  if (operation == SQLITE_INDEX_CONSTRAINT_EQ) return Relation::equal;
  if (column.pushdown != Pushdown::range) return std::nullopt;
  if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
    return Relation::at_least;
  if (operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE)
    return Relation::at_most;
  return std::nullopt;
}

/// A plan's text is the mask of the columns in use, then each term's column and relation.
LookupPlan read_plan(const std::string& text, std::size_t columns) {
  std::istringstream numbers(text);
  std::uint64_t mask = 0;
  numbers >> mask;
  LookupPlan plan;
  for (std::size_t column = 0; column < columns; ++column) {
    if ((mask >> std::min<std::size_t>(column, 63) & 1) != 0) plan.used_columns.push_back(column);
  }
  for (std::size_t column = 0, relation = 0; numbers >> column >> relation;)
    plan.terms.push_back({column, static_cast<Relation>(relation)});
  return plan;
}

/// A stored table is dear, so that it becomes the outer loop where it can, and streams. An analysis is cheap,
/// and conditions never halve that: SQLite would then make a pass for each side of an OR, and test the
/// arguments as if they were conditions, which a NULL fails.
void estimate(const VirtualTable& table, double saving, sqlite3_index_info* info) {
  const double rows = table.is_stored() ? std::max(1e12 / saving, 1.0) : 600 + 400 / saving;
  info->estimatedCost = table.is_stored() ? 1000 * rows : rows;
  info->estimatedRows = static_cast<sqlite3_int64>(rows);
}

int choose_plan(sqlite3_vtab* table, sqlite3_index_info* info) {
  bool lacks_an_argument = false;
  const int result = guarded(table, [&] {
    const VirtualTable& definition = *table_of(table).definition;
    expect_sound_joins(definition);
    std::string plan = std::to_string(info->colUsed);
    double saving = 1;
    int terms = 0;
    for (const bool arguments : {true, false}) {
      for (int at = 0; at < info->nConstraint; ++at) {
        const auto& constraint = info->aConstraint[at];
        if (constraint.iColumn < 0) continue;
        const VirtualColumn& column = definition.columns.at(static_cast<std::size_t>(constraint.iColumn));
        const auto relation = relation_for(column, info, at);
        if (!relation || (column.pushdown == Pushdown::argument) != arguments) continue;
        lacks_an_argument = lacks_an_argument || (arguments && constraint.usable == 0);
        if (constraint.usable == 0) continue;
        plan += fmt::format(" {} {}", constraint.iColumn, static_cast<int>(*relation));
        info->aConstraintUsage[at] = {++terms, arguments};
        if (!arguments) saving *= relation == Relation::equal ? column.saving : std::sqrt(column.saving);
      }
    }
    estimate(definition, saving, info);
    info->idxStr = sqlite3_mprintf("%s", plan.c_str());
    info->needToFreeIdxStr = 1;
  });
  return lacks_an_argument && result == SQLITE_OK ? SQLITE_CONSTRAINT : result;
}

std::string text_of(sqlite3_value* value) {
  const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
  return text == nullptr ? "" : std::string(text, static_cast<std::size_t>(sqlite3_value_bytes(value)));
}

/// As a comparison with the column would take it. NULL, which skips no rows, where that depends on the query.
Value condition_value(sqlite3_value* value, const VirtualColumn& column, Relation relation) {
  const int type = sqlite3_value_type(value);
  if (type == SQLITE_NULL) return {};
  if (column.type == "BLOB") return text_of(value);
  if (column.type == "TEXT")
    return type == SQLITE_TEXT || column.pushdown == Pushdown::argument ? text_of(value) : Value();
  if (type == SQLITE_INTEGER) return static_cast<std::int64_t>(sqlite3_value_int64(value));
  if (type == SQLITE_TEXT) {
    const std::unique_ptr<sqlite3_value, void (*)(sqlite3_value*)> copy(sqlite3_value_dup(value),
                                                                        sqlite3_value_free);
    if (!copy) throw std::bad_alloc();
    if (sqlite3_value_numeric_type(copy.get()) == SQLITE_TEXT) return text_of(value);
    return condition_value(copy.get(), column, relation);
  }
  if (type != SQLITE_FLOAT) return {};
  double real = sqlite3_value_double(value);
  if (relation != Relation::equal) real = relation == Relation::at_most ? std::ceil(real) : std::floor(real);
  return fits_an_integer(real) ? Value(static_cast<std::int64_t>(real)) : Value(real);
}

int open_cursor(sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
  return guarded(table, [&] {
    OpenTable& self = table_of(table);
    std::shared_ptr<SharedByCursors> shared = self.shared.lock();
    if (!shared || shared->changes != sqlite3_total_changes(self.connection)) {
      if (self.definition->reads_store) expect_a_readable_store(self.connection);
      self.shared = shared = std::make_shared<SharedByCursors>(self.connection);
    }
    *cursor = new OpenCursor{{}, std::move(shared)};
  });
}

int close_cursor(sqlite3_vtab_cursor* cursor) {
  cursor_of(cursor).give_back();
  delete &cursor_of(cursor);
  return SQLITE_OK;
}

int start_pass(sqlite3_vtab_cursor* cursor, int, const char* plan, int count, sqlite3_value** values) {
  return guarded(cursor->pVtab, [&] {
    const VirtualTable& definition = *table_of(cursor->pVtab).definition;
    OpenCursor& self = cursor_of(cursor);
    if (!self.held || self.held.key() != plan) {
      self.give_back();
      auto& idle = self.shared->idle_lookups;
      auto found = idle.find(plan);
      if (found == idle.end()) {
        found = idle.emplace(
            plan, std::make_unique<TableLookup>(definition, read_plan(plan, definition.columns.size()),
                                                self.shared->reader));
      }
      self.held = idle.extract(found);
    }
    self.has_row = false;
    for (int at = 0; at < count; ++at) {
      const auto term = static_cast<std::size_t>(at);
      const auto [index, relation] = self.lookup().plan().terms[term];
      const VirtualColumn& column = definition.columns[index];
      if (column.pushdown != Pushdown::argument && sqlite3_value_type(values[at]) == SQLITE_NULL) return;
      self.lookup().set_value(term, condition_value(values[at], column, relation));
    }
    self.has_row = self.lookup().start();
  });
}

int advance(sqlite3_vtab_cursor* cursor) {
  return guarded(cursor->pVtab, [&] { cursor_of(cursor).has_row = cursor_of(cursor).lookup().next(); });
}

int give_cell(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
  return guarded(cursor->pVtab, [&] {
    if (!cursor_of(cursor).has_row) return;
    const Cell cell = cursor_of(cursor).lookup().cell(static_cast<std::size_t>(column));
    if (const auto* integer = std::get_if<std::int64_t>(&cell))
      return sqlite3_result_int64(context, *integer);
    if (const auto* real = std::get_if<double>(&cell)) return sqlite3_result_double(context, *real);
    const auto* text = std::get_if<std::string_view>(&cell);
    if (text == nullptr) return;
    const char* bytes = text->empty() ? "" : text->data();
    if (table_of(cursor->pVtab).definition->columns[static_cast<std::size_t>(column)].type == "BLOB")
      return sqlite3_result_blob64(context, bytes, text->size(), SQLITE_TRANSIENT);
    sqlite3_result_text64(context, bytes, text->size(), SQLITE_TRANSIENT, SQLITE_UTF8);
  });
}

int give_row_id(sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
  return guarded(cursor->pVtab, [&] {
    const RowKey key = cursor_of(cursor).lookup().key();
    auto& numbers = cursor_of(cursor).shared->group_numbers;
    *id = static_cast<sqlite3_int64>(numbers.try_emplace(key.group, numbers.size()).first->second << 36 |
                                     key.position);
  });
}

/// Without xCreate a table exists by its module's name alone, and nothing is written to the store.
const sqlite3_module table_module{
    .xConnect = connect,
    .xBestIndex = choose_plan,
    .xDisconnect = [](sqlite3_vtab* table) { return delete &table_of(table), SQLITE_OK; },
    .xOpen = open_cursor,
    .xClose = close_cursor,
    .xFilter = start_pass,
    .xNext = advance,
    .xEof = [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).has_row ? 0 : 1; },
    .xColumn = give_cell,
    .xRowid = give_row_id,
};

}  // namespace

void add_virtual_table(sqlite3* connection, VirtualTable table) {
  auto* definition = new VirtualTable(std::move(table));
  const auto destroy = [](void* data) { delete static_cast<VirtualTable*>(data); };
  const int result =
      sqlite3_create_module_v2(connection, definition->name.c_str(), &table_module, definition, destroy);
  if (result != SQLITE_OK) throw SqliteError(sqlite3_errmsg(connection), result);
}

}  // namespace perfvault
