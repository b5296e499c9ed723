#include "engine/sql/virtual_table.hpp"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "schema/base/text.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/query.hpp"
#include "schema/store/sqlite_api.hpp"

namespace perfvault {
namespace {

using Relation = TableScan::Relation;

struct OpenTable : sqlite3_vtab {
  const VirtualTable* definition = nullptr;
  sqlite3* connection = nullptr;
  std::map<std::pair<TrialId, std::uint64_t>, std::uint64_t> group_numbers;  // for row ids
};

struct OpenCursor : sqlite3_vtab_cursor {
  explicit OpenCursor(sqlite3* connection) : sqlite3_vtab_cursor{}, scan(connection) {}
  TableScan scan;
  std::unique_ptr<Rows> rows;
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

std::optional<Relation> relation_for(Pushdown pushdown, int operation) {
  if (pushdown != Pushdown::none && operation == SQLITE_INDEX_CONSTRAINT_EQ) return Relation::equal;
  if (pushdown != Pushdown::range) return std::nullopt;
  if (operation == SQLITE_INDEX_CONSTRAINT_GT || operation == SQLITE_INDEX_CONSTRAINT_GE)
    return Relation::at_least;
  if (operation == SQLITE_INDEX_CONSTRAINT_LT || operation == SQLITE_INDEX_CONSTRAINT_LE)
    return Relation::at_most;
  return std::nullopt;
}

/// The plan is two letters for each condition that is passed on: its column and its relation.
int choose_plan(sqlite3_vtab* table, sqlite3_index_info* info) {
  bool lacks_an_argument = false;
  const int result = guarded(table, [&] {
    std::string plan;
    double cost = 1e12;
    for (int at = 0; at < info->nConstraint; ++at) {
      const auto& constraint = info->aConstraint[at];
      if (constraint.iColumn < 0) continue;
      const VirtualColumn& column =
          table_of(table).definition->columns.at(static_cast<std::size_t>(constraint.iColumn));
      const auto relation = relation_for(column.pushdown, constraint.op);
      const bool is_argument = column.pushdown == Pushdown::argument;
      lacks_an_argument = lacks_an_argument || (is_argument && relation && constraint.usable == 0);
      if (!relation || constraint.usable == 0 || lower_case(sqlite3_vtab_collation(info, at)) != "binary")
        continue;
      plan +=
          {static_cast<char>('0' + constraint.iColumn), static_cast<char>('0' + static_cast<int>(*relation))};
      info->aConstraintUsage[at] = {static_cast<int>(plan.size() / 2), is_argument};
      cost /= relation == Relation::equal ? column.saving : std::sqrt(column.saving);
    }
    info->estimatedCost = cost;
    info->estimatedRows = static_cast<sqlite3_int64>(std::max(cost / 1e4, 10.0));
    info->idxStr = sqlite3_mprintf("%s", plan.c_str());
    info->needToFreeIdxStr = 1;
  });
  return lacks_an_argument ? SQLITE_CONSTRAINT : result;
}

/// As the column's type would have it. NULL, which skips no rows, where that takes more than it is worth.
Value condition_value(sqlite3_value* value, const VirtualColumn& column, Relation relation) {
  const int type = sqlite3_value_type(value);
  if (column.type == "TEXT") {
    if (type != SQLITE_TEXT && (column.pushdown != Pushdown::argument || type == SQLITE_NULL)) return {};
    const auto* text = reinterpret_cast<const char*>(sqlite3_value_text(value));
    return std::string(text, static_cast<std::size_t>(sqlite3_value_bytes(value)));
  }
  if (type == SQLITE_INTEGER) return static_cast<std::int64_t>(sqlite3_value_int64(value));
  if (type != SQLITE_FLOAT || !(std::abs(sqlite3_value_double(value)) < 0x1p63)) return {};
  const double real = sqlite3_value_double(value);
  return static_cast<std::int64_t>(relation == Relation::at_most ? std::ceil(real) : std::floor(real));
}

int advance(sqlite3_vtab_cursor* cursor) {
  return guarded(cursor->pVtab, [&] {
    OpenCursor& self = cursor_of(cursor);
    if (!self.rows->next()) self.rows.reset();
  });
}

int start_scan(sqlite3_vtab_cursor* cursor, int, const char* plan, int count, sqlite3_value** values) {
  const int result = guarded(cursor->pVtab, [&] {
    const VirtualTable& definition = *table_of(cursor->pVtab).definition;
    std::vector<TableScan::Condition> conditions;
    for (int at = 0; at < count; ++at, plan += 2) {
      const VirtualColumn& column = definition.columns.at(static_cast<std::size_t>(plan[0] - '0'));
      const auto relation = static_cast<Relation>(plan[1] - '0');
      conditions.push_back({column.name, relation, condition_value(values[at], column, relation)});
    }
    OpenCursor& self = cursor_of(cursor);
    self.rows.reset();
    self.scan.start(std::move(conditions));
    self.rows = definition.open(self.scan);
  });
  return result == SQLITE_OK ? advance(cursor) : result;
}

int give_cell(sqlite3_vtab_cursor* cursor, sqlite3_context* context, int column) {
  return guarded(cursor->pVtab, [&] {
    const Cell cell = cursor_of(cursor).rows->cell(static_cast<std::size_t>(column));
    if (const auto* integer = std::get_if<std::int64_t>(&cell)) sqlite3_result_int64(context, *integer);
    if (const auto* real = std::get_if<double>(&cell)) sqlite3_result_double(context, *real);
    if (const auto* text = std::get_if<std::string_view>(&cell)) {
      sqlite3_result_text64(context, text->empty() ? "" : text->data(), text->size(), SQLITE_TRANSIENT,
                            SQLITE_UTF8);
    }
  });
}

int give_row_id(sqlite3_vtab_cursor* cursor, sqlite3_int64* id) {
  return guarded(cursor->pVtab, [&] {
    const RowKey key = cursor_of(cursor).rows->key();
    auto& numbers = table_of(cursor->pVtab).group_numbers;
    *id = static_cast<sqlite3_int64>(numbers.try_emplace(key.group, numbers.size()).first->second << 36 |
                                     key.position);
  });
}

/// Without xCreate a table exists by its module's name alone, and nothing is written to the store.
const sqlite3_module table_module{
    .xConnect = connect,
    .xBestIndex = choose_plan,
    .xDisconnect = [](sqlite3_vtab* table) { return delete &table_of(table), SQLITE_OK; },
    .xOpen =
        [](sqlite3_vtab* table, sqlite3_vtab_cursor** cursor) {
          return guarded(table, [&] {
            expect_a_readable_store(table_of(table).connection);
            *cursor = new OpenCursor(table_of(table).connection);
          });
        },
    .xClose = [](sqlite3_vtab_cursor* cursor) { return delete &cursor_of(cursor), SQLITE_OK; },
    .xFilter = start_scan,
    .xNext = advance,
    .xEof = [](sqlite3_vtab_cursor* cursor) { return cursor_of(cursor).rows ? 0 : 1; },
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
