#pragma once

#include <functional>
#include <memory>
#include <span>

#include "schema/base/error.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/store_reader.hpp"

namespace SQLite {
class Database;
}

namespace perfvault {

/// The store's file itself has failed, so that going on with other trials is of no use.
class StoreError : public Error {
 public:
  using Error::Error;
};

enum class Access {
  read,    // never changes the file; an older format is read through a temporary, migrated copy
  write,   // migrates an older format
  create,  // also makes the file if it is missing
};

struct StoreOptions {
  std::string path;
  double wait_s = 600;  // for another process's lock
  std::string vfs;      // an SQLite VFS other than the default
  std::span<const char* const> formats = migrations();
};

/// An open store. It holds a lock only inside `read` and `write`. A foreign or newer file is refused
/// untouched.
class Store {
 public:
  Store(StoreOptions options, Access access);
  Store(const Store&) = delete;
  Store& operator=(const Store&) = delete;
  ~Store();

  /// Runs `work` on one unchanging view of the store, and returns what it returns.
  template <class Work>
  auto read(Work work) {
    return transact(false, work);
  }
  /// Runs `work` as one transaction: all of it is stored, or none.
  template <class Work>
  auto write(Work work) {
    return transact(true, work);
  }

  /// Inside `write`: lets the disk begin on what has been written so far, so that the commit waits less.
  void start_writeback();

  const std::string& path() const { return options_.path; }

 private:
  using Task = std::function<void(StoreReader&)>;

  template <class Work>
  auto transact(bool writing, Work& work) {
    using Result = std::invoke_result_t<Work&, StoreReader&>;
    if constexpr (std::is_void_v<Result>) {
      run_transaction(writing, work);
    } else {
      std::optional<Result> result;
      run_transaction(writing, [&](StoreReader& reader) { result.emplace(work(reader)); });
      return std::move(*result);
    }
  }
  void run_transaction(bool writing, const Task& task);
  void open(Access access);
  void migrate();
  std::size_t format_of(StoreReader& reader) const;
  void naming_the_store(const std::function<void()>& work) const;
  static int wait_for_lock(void* store, int attempts);

  StoreOptions options_;
  std::unique_ptr<SQLite::Database> database_;
  std::int64_t waiting_since_us_ = 0;
  int writeback_descriptor_ = -1;
};

}  // namespace perfvault
