#pragma once

#include <functional>
#include <memory>
#include <span>

#include "schema/base/error.hpp"
#include "schema/store/migrations.hpp"
#include "schema/store/store_reader.hpp"

namespace perfvault {

/// The store's file itself has failed, so that going on with other trials is of no use.
class StoreError : public Error {
 public:
  using Error::Error;
};

enum class Access {
  read,    // never changes the file; an older format is read in place
  write,   // its first `write` also migrates an older format, and stores what today's rules derive
  create,  // also makes the file if it is missing
  /// The same for one who calls `write` before all else. That makes the tables too, which saves a commit.
  create_by_writing,
};

struct StoreOptions {
  std::string path;
  double wait_s = 600;  // for another process's lock
  std::string vfs;      // an SQLite VFS other than the default
  /// No locks, journal file or syncing: the caller has the file alone, and syncs or discards it as a whole.
  bool is_private = false;
  std::span<const MigrationStep> formats = migrations();
  Cancellation* cancellation = nullptr;  // makes `read` and `write` throw Cancelled; must outlive the store
  /// Gets a sentence for the user, about a migration or a long wait. It runs on the thread that uses the
  /// store.
  std::function<void(const std::string&)> notify = [](const std::string&) {};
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

  const std::string& path() const;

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

  class Connection;
  std::unique_ptr<Connection> connection_;
};

}  // namespace perfvault
