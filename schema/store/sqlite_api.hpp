// The files that include this are compiled twice: with SQLITE_CORE for the program, where calls go
// straight to the library, and without it for the extension, where they go to the host's SQLite.
#pragma once

#include <sqlite3ext.h>
SQLITE_EXTENSION_INIT3
