// The loadable extension's entry point. Load it with `.load perfvault.so` in the sqlite3 shell.
#include <sqlite3ext.h>

#include "engine/sql/sql.hpp"

SQLITE_EXTENSION_INIT1

extern "C" [[gnu::visibility("default")]] int sqlite3_extension_init(sqlite3* connection, char** message,
                                                                     const sqlite3_api_routines* host) {
  SQLITE_EXTENSION_INIT2(host);
  // An older host's table of routines is shorter than the calls that are made through it.
  if (sqlite3_libversion_number() < 3'026'000) {
    *message = sqlite3_mprintf("perfvault's extension needs SQLite 3.26 or newer");
    return SQLITE_ERROR;
  }
  try {
    perfvault::add_sql_features(connection);
    return SQLITE_OK;
  } catch (const std::exception& error) {
    *message = sqlite3_mprintf("%s", error.what());
    return SQLITE_ERROR;
  }
}
