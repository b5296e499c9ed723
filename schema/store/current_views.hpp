#pragma once

struct sqlite3;

namespace perfvault {

/// Lets SQL see an older store as a migration would leave it: with the present format's tables and columns,
/// and with what today's rules derive. Temporary views stand before the tables, so the file is neither
/// changed nor copied. It does nothing for a store that is up to date, or for another kind of database.
void add_current_views(sqlite3* connection);

}  // namespace perfvault
