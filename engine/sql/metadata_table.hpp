#pragma once

struct sqlite3;

namespace perfvault {

/// Hides the store's view `metadata` behind a virtual table with the same rows. SQLite cannot look that view
/// up by thread, and so would read all of it for each row of a join.
void add_metadata_table(sqlite3* connection);

}  // namespace perfvault
