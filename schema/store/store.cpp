#include "schema/store/store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <utility>

#include "schema/base/cancellation.hpp"
#include "schema/base/dates.hpp"
#include "schema/base/mention.hpp"
#include "schema/store/database.hpp"
#include "schema/store/derived_values.hpp"
#include "schema/store/lock_file.hpp"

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
      return fmt::format("{} is locked by another process; try again, or raise {}", path, mention("wait"));
    case SQLITE_NOTADB:
      return fmt::format("{} is not a perfvault store; name another file with {}", path, mention("db"));
    case SQLITE_CORRUPT:
      return fmt::format("{} is damaged ({}); run 'perfvault check', or restore it from a copy", path,
                         message);
    case SQLITE_FULL:
    case SQLITE_IOERR:
      return fmt::format("{}: {}; check the disk's free space and your quota, then try again", path, message);
    case SQLITE_READONLY:
    case SQLITE_CANTOPEN:
      return fmt::format("{}: {}; check its folder and permissions, or name another file with {}", path,
                         message, mention("db"));
    default:
      return fmt::format("{}: {}", path, message);
  }
}

bool may_create(Access access) { return access == Access::create || access == Access::create_by_writing; }

class CriticalSection {
 public:
  explicit CriticalSection(Cancellation* cancellation) : cancellation_(cancellation) {
    if (cancellation_ != nullptr) cancellation_->enter_critical_section();
  }
  CriticalSection(const CriticalSection&) = delete;
  CriticalSection& operator=(const CriticalSection&) = delete;
  ~CriticalSection() {
    if (cancellation_ != nullptr) cancellation_->leave_critical_section();
  }

 private:
  Cancellation* cancellation_;
};

}  // namespace

class Store::Connection {
 public:
  explicit Connection(StoreOptions options)
      : options_(std::move(options)), lock_path_(LockFile::path_beside(options_.path)) {}
  Connection(const Connection&) = delete;
  Connection& operator=(const Connection&) = delete;
  ~Connection() {
    // Closing any descriptor of a file drops the process's locks on it, so this one stays open to the end.
    if (writeback_descriptor_ >= 0) close(writeback_descriptor_);
  }

  const std::string& path() const { return options_.path; }

  void open(Access access) {
    if (!may_create(access) && ::access(path().c_str(), F_OK) != 0 && errno == ENOENT) {
      throw StoreError(
          fmt::format("there is no store at {}; 'perfvault import' makes one, and {} names another", path(),
                      mention("db")));
    }
    naming_the_store([&] {
      const std::size_t format = connect(access);
      if (format == 0 && access == Access::read) {  // an empty file reads as an empty store
        database_ = std::make_unique<Database>(":memory:", SQLITE_OPEN_READWRITE);
        lacks_locks_ = false;
      }
      is_empty_ = format == 0;
      if (is_empty_ && access != Access::create_by_writing) run_transaction(true, [](StoreReader&) {});
      if (access == Access::read) database_->run("PRAGMA query_only = ON");
    });
  }

  /// A migration is part of the first write, so a kill or a refused command leaves the old format.
  void run_transaction(bool writing, const Task& task) {
    std::size_t format = 0;
    naming_the_store([&] {
      holding_the_file(writing, [&] {
        // A deferred transaction that turns to writing fails at once if another has, whatever the timeout.
        const Transaction transaction(*database_, writing && !is_empty_);
        // This takes the same lock, and has no effect once IMMEDIATE has made the first page.
        if (writing && is_empty_) database_->run("PRAGMA auto_vacuum = FULL");
        format = read_format();  // another process may have changed it
        {
          StoreReader reader(database_->connection(), {options_.cancellation});
          if (writing) migrate(reader, format);
          if (writing && !has_written_) store_derived_values(reader);
          task(reader);
          reader.throw_if_cancelled();
          if (reader.rows().has_unverified_rows) tell_of_unverified_rows();
        }
        transaction.commit();
      });
    });
    has_written_ = has_written_ || writing;
    is_empty_ = is_empty_ && !writing;
    if (writing && format > 0 && format < options_.formats.size()) {
      options_.notify(fmt::format("{} is upgraded from format {} to {}, which earlier releases cannot open.",
                                  path(), format, options_.formats.size()));
    }
  }

  void start_writeback() {
    // Only a hint: the commit syncs the file, and reports any failure.
    if (writeback_descriptor_ < 0) writeback_descriptor_ = ::open(path().c_str(), O_RDONLY | O_CLOEXEC);
    sync_file_range(writeback_descriptor_, 0, 0, SYNC_FILE_RANGE_WRITE);
  }

 private:
  /// Gives the file's format.
  std::size_t connect(Access access) {
    // Counting its allocations costs SQLite a lock for each. This has no effect once it is in use.
    [[maybe_unused]] static const int configured = sqlite3_config(SQLITE_CONFIG_MEMSTATUS, 0);
    // Readers ask for write access too, to roll back what a killed writer left; SQLite settles for less.
    // The leading ./ keeps names such as :memory: and file:x from meaning something to SQLite.
    const int flags =
        SQLITE_OPEN_READWRITE | SQLITE_OPEN_NOMUTEX | (may_create(access) ? SQLITE_OPEN_CREATE : 0);
    database_ = std::make_unique<Database>(path().starts_with('/') ? path() : "./" + path(), flags,
                                           lacks_locks_ || options_.is_private ? "unix-none" : options_.vfs);
    sqlite3_busy_handler(database_->connection(), on_busy, this);
    sqlite3_progress_handler(
        database_->connection(), 1000,
        [](void* self) { return static_cast<Connection*>(self)->is_cancelled() ? 1 : 0; }, this);

    std::size_t format = 0;
    try {
      holding_the_file(false, [&] {
        errno = 0;
        // EXTRA also syncs the folder once the journal is gone: people delete their files after an import.
        database_->run(options_.is_private ? "PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY"
                                           : "PRAGMA synchronous = EXTRA");
        const Transaction transaction(*database_);
        format = read_format();
      });
    } catch (const SqliteError& error) {
      const int code = error.code;
      const bool failed_to_lock = code == SQLITE_IOERR_LOCK || code == SQLITE_IOERR_RDLOCK;
      const int cause = failed_to_lock ? sqlite3_system_errno(database_->connection()) : 0;
      // Lustre without `flock` gives ENOSYS, and NFS without its lock service ENOLCK.
      if (lacks_locks_ || (cause != ENOSYS && cause != EOPNOTSUPP && busy_errno_ != ENOLCK)) throw;
      lacks_locks_ = true;
      return connect(access);
    }
    return format;
  }

  std::size_t read_format() const {
    sqlite3* connection = database_->connection();
    const std::int64_t mark = single_number(connection, "PRAGMA application_id");
    const std::int64_t format = single_number(connection, "PRAGMA user_version");
    if (mark == 0 && format == 0 && single_number(connection, "SELECT count(*) FROM sqlite_master") == 0)
      return 0;
    if (mark != application_id || format < 1) throw StoreError(explain(path(), SQLITE_NOTADB, ""));
    if (static_cast<std::size_t>(format) > options_.formats.size()) {
      throw StoreError(
          fmt::format("{} has format {}, and this perfvault reads up to {}; install a newer perfvault",
                      path(), format, options_.formats.size()));
    }
    return static_cast<std::size_t>(format);
  }

  void tell_of_unverified_rows() {
    if (std::exchange(has_told_of_unverified_rows_, true)) return;
    options_.notify(
        fmt::format("{} has format 1, in which this many trials are verified only in part; 'perfvault check' "
                    "verifies all, "
                    "and so does every command after 'perfvault upgrade'.",
                    path()));
  }

  void migrate(StoreReader& reader, std::size_t format) {
    while (format < options_.formats.size()) {
      const MigrationStep& step = options_.formats[format++];
      database_->run(step.sql);
      if (step.code != nullptr) step.code(reader);
      reader.forget();
      database_->run(
          fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {}", application_id, format));
    }
  }

  /// Around all that touches the file. A node that has locks also heeds the link of one that has none, or
  /// it would roll back that one's journal as if its writer had died.
  void holding_the_file(bool writing, const std::function<void()>& work) {
    const CriticalSection section(writing || lacks_locks_ ? options_.cancellation : nullptr);
    LockFile lock(lock_path_);
    constexpr int attempts_before_notice = 50;  // about a second
    for (int attempts = 0; !(lacks_locks_ ? lock.try_lock(writing) : lock.is_free()); ++attempts) {
      const bool goes_on = wait_for_lock(attempts);
      if (goes_on && attempts != attempts_before_notice) continue;
      const std::string in_use = fmt::format("{} is in use by {}", path(), lock.holder());
      const std::string remedy = "If that has ended, remove " + lock_path_;
      if (!goes_on)
        throw StoreError(fmt::format("{}; try again, or raise {}. {}", in_use, mention("wait"), remedy));
      options_.notify(fmt::format("{}; waiting. {}", in_use, remedy));
    }
    work();
  }

  void naming_the_store(const std::function<void()>& work) const {
    try {
      try {
        work();
      } catch (const SqliteError& error) {
        throw StoreError(explain(path(), error.code, error.what()));
      }
    } catch (const Error&) {
      if (is_cancelled()) throw Cancelled();  // SQLite reports it as a failure
      throw;
    }
  }

  bool is_cancelled() const {
    return options_.cancellation != nullptr && options_.cancellation->is_requested();
  }

  bool wait_for_lock(int attempts) {
    if (attempts == 0) waiting_since_us_ = now_us();
    if (is_cancelled() || static_cast<double>(now_us() - waiting_since_us_) / 1e6 >= options_.wait_s)
      return false;
    sqlite3_sleep(std::min(attempts + 1, 50));
    return true;
  }

  /// SQLite takes ENOLCK for another's lock, and keeps no record of it. To ask the file system with a
  /// descriptor of our own would drop the locks of this process's other connections.
  static int on_busy(void* connection, int attempts) {
    auto& self = *static_cast<Connection*>(connection);
    self.busy_errno_ = std::exchange(errno, 0);
    return self.busy_errno_ != ENOLCK && self.wait_for_lock(attempts) ? 1 : 0;
  }

  StoreOptions options_;
  std::string lock_path_;
  std::unique_ptr<Database> database_;
  bool is_empty_ = false;  // when it was opened, and nothing has been written since
  bool has_written_ = false;
  bool has_told_of_unverified_rows_ = false;
  bool lacks_locks_ = false;
  int busy_errno_ = 0;
  std::int64_t waiting_since_us_ = 0;
  int writeback_descriptor_ = -1;
};

Store::Store(StoreOptions options, Access access)
    : connection_(std::make_unique<Connection>(std::move(options))) {
  connection_->open(access);
}
Store::~Store() = default;

const std::string& Store::path() const { return connection_->path(); }
void Store::start_writeback() { connection_->start_writeback(); }
void Store::run_transaction(bool writing, const Task& task) { connection_->run_transaction(writing, task); }

}  // namespace perfvault
