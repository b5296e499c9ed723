#include "schema/store/store.hpp"

#include <SQLiteCpp/Backup.h>
#include <SQLiteCpp/Database.h>
#include <SQLiteCpp/Transaction.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>

#include "schema/base/dates.hpp"
#include "schema/base/interrupt.hpp"
#include "schema/store/query.hpp"

namespace perfvault {
namespace {

std::int64_t single_number(sqlite3* connection, const char* sql) {
  Query query(connection, sql);
  query.next();
  return query.integer(0);
}

std::string explain(const std::string& path, int code, const char* message) {
  switch (code & 0xff) {
    case SQLITE_BUSY:
      return fmt::format("{} is locked by another process; try again, or raise --wait", path);
    case SQLITE_NOTADB:
      return fmt::format("{} is not a perfvault store; name another file with --db", path);
    case SQLITE_CORRUPT:
      return fmt::format("{} is damaged ({}); run 'perfvault check', or restore it from a copy", path,
                         message);
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return fmt::format("{}: {}; check the disk's free space and your quota, then try again", path, message);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return fmt::format("{}: {}; check its folder and permissions, or name another file with --db", path,
                         message);
    default:
      return fmt::format("{}: {}", path, message);
  }
}

}  // namespace

Store::Store(StoreOptions options, Access access) : options_(std::move(options)) {
  if (access != Access::create && ::access(path().c_str(), F_OK) != 0 && errno == ENOENT) {
    throw StoreError(
        fmt::format("there is no store at {}; 'perfvault import' makes one, and --db names another", path()));
  }
  naming_the_store([&] { open(access); });
}

Store::~Store() {
  // Closing any descriptor of a file drops the process's locks on it, so this one stays open to the end.
  if (writeback_descriptor_ >= 0) close(writeback_descriptor_);
}

void Store::start_writeback() {
  // Only a hint: the commit syncs the file, and reports any failure.
  if (writeback_descriptor_ < 0) writeback_descriptor_ = ::open(path().c_str(), O_RDONLY | O_CLOEXEC);
  sync_file_range(writeback_descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
}

void Store::open(Access access) {
  // Counting its allocations costs SQLite a lock for each. This has no effect once it is in use.
  [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
  // Readers ask for write access too, to roll back what a killed writer left; SQLite settles for less.
  // The leading ./ keeps names such as :memory: and file:x from meaning something to SQLite.
  const int flags =
      SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (access == Access::create ? SQLITE_OPEN_CREATE : 0);
  database_ = std::make_unique<SQLite::Database>(path().starts_with('/') ? path() : "./" + path(), flags, 0,
                                                 options_.vfs);
  sqlite3_busy_handler(database_->getHandle(), wait_for_lock, this);
  sqlite3_progress_handler(
      database_->getHandle(), 1000, [](void*) { return interrupted() ? 1 : 0; }, nullptr);

  const std::size_t format = read([&](StoreReader& reader) { return format_of(reader); });
  // EXTRA also syncs the folder once the journal is gone: people delete their files after an import.
  database_->exec("PRAGMA synchronous = EXTRA");
  if (format < options_.formats.size()) {
    if (access == Access::read) {
      auto copy = std::make_unique<SQLite::Database>("", SQLITE_OPEN_READWRITE | SQLITE_OPEN_CREATE);
      if (format > 0)
        read([&](StoreReader& reader) {
          format_of(reader);  // takes the lock
          SQLite::Backup(*copy, *database_).executeStep();
        });
      database_ = std::move(copy);
    }
    if (format == 0) database_->exec("PRAGMA auto_vacuum = FULL");
    migrate();
  }
  if (access == Access::read) database_->exec("PRAGMA query_only = ON");
}

std::size_t Store::format_of(StoreReader& reader) const {
  const std::int64_t mark = single_number(reader.connection(), "PRAGMA application_id");
  const std::int64_t format = single_number(reader.connection(), "PRAGMA user_version");
  if (mark == 0 && format == 0 &&
      single_number(reader.connection(), "SELECT count(*) FROM sqlite_master") == 0)
    return 0;
  if (mark != application_id || format < 1) throw StoreError(explain(path(), SQLITE_NOTADB, ""));
  if (static_cast<std::size_t>(format) > options_.formats.size()) {
    throw StoreError(
        fmt::format("{} has format {}, and this perfvault reads up to {}; install a newer perfvault", path(),
                    format, options_.formats.size()));
  }
  return static_cast<std::size_t>(format);
}

void Store::migrate() {
  for (std::size_t format = 0; format < options_.formats.size();) {
    write([&](StoreReader& reader) {
      format = format_of(reader);  // another process may have got here first
      if (format == options_.formats.size()) return;
      database_->exec(options_.formats[format++]);
      database_->exec(
          fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format));
    });
  }
}

void Store::run_transaction(bool writing, const Task& task) {
  naming_the_store([&] {
    std::optional<PostponedSignals> signals;
    if (writing) signals.emplace();
    // A deferred transaction that turns to writing fails at once if another has, whatever the timeout.
    SQLite::Transaction transaction(
        *database_, writing ? SQLite::TransactionBehavior::IMMEDIATE : SQLite::TransactionBehavior::DEFERRED);
    {
      StoreReader reader(database_->getHandle());
      task(reader);
    }
    if (!interrupted()) transaction.commit();
  });
}

void Store::naming_the_store(const std::function<void()>& work) const {
  try {
    work();
  } catch (const SQLite::Exception& error) {
    throw StoreError(explain(path(), error.getErrorCode(), error.what()));
  } catch (const SqliteError& error) {
    throw StoreError(explain(path(), error.code, error.what()));
  }
}

int Store::wait_for_lock(void* store, int attempts) {
  Store& self = *static_cast<Store*>(store);
  if (attempts == 0) self.waiting_since_us_ = now_us();
  const double waited_s = static_cast<double>(now_us() - self.waiting_since_us_) / 1e6;
  if (interrupted() || waited_s >= self.options_.wait_s) return 0;
  sqlite3_sleep(std::min(attempts + 1, 50));
  return 1;
}

}  // namespace perfvault
