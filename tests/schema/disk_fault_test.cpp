// Fails each write, sync, truncation and deletion of an operation in turn, through an SQLite VFS.
#include <gtest/gtest.h>
#include <sqlite3.h>

#include "engine/upkeep/check.hpp"
#include "examples/simulate/simulation.hpp"
#include "schema/store/upkeep.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/sample_stores.hpp"

namespace perfvault::testing {
namespace {

struct Fault {
  int calls_until = -1;
  int code = SQLITE_IOERR;
  bool lasts = false;  // as on a full or vanished disk, where the rollback fails too
  bool struck = false;

  bool strikes() {
    const bool now = calls_until-- == 0 || (lasts && struck);
    struck = struck || now;
    return now;
  }
} fault;

sqlite3_vfs* real_vfs = nullptr;
/// The default VFS has several tables of methods; each gets a faulty copy that remembers it.
struct FaultyMethods : sqlite3_io_methods {
  const sqlite3_io_methods* real;
};

const sqlite3_io_methods& real_methods(sqlite3_file* file) {
  return *static_cast<const FaultyMethods*>(file->pMethods)->real;
}

int open_faulty(sqlite3_vfs*, const char* name, sqlite3_file* file, int flags, int* flags_out) {
  const int result = real_vfs->xOpen(real_vfs, name, file, flags, flags_out);
  if (file->pMethods == nullptr) return result;
  static std::map<const sqlite3_io_methods*, FaultyMethods> copies;
  FaultyMethods& methods = copies[file->pMethods] = {*file->pMethods, file->pMethods};
  methods.xWrite = [](sqlite3_file* self, const void* bytes, int size, sqlite3_int64 offset) {
    if (!fault.strikes()) return real_methods(self).xWrite(self, bytes, size, offset);
    real_methods(self).xWrite(self, bytes, size / 2, offset);  // a torn write
    return fault.code;
  };
  methods.xSync = [](sqlite3_file*, int) { return fault.strikes() ? SQLITE_IOERR_FSYNC : SQLITE_OK; };
  methods.xTruncate = [](sqlite3_file* self, sqlite3_int64 size) {
    return fault.strikes() ? SQLITE_IOERR_TRUNCATE : real_methods(self).xTruncate(self, size);
  };
  file->pMethods = &methods;
  return result;
}

std::string faulty_vfs() {
  static sqlite3_vfs vfs = *(real_vfs = sqlite3_vfs_find(nullptr));
  vfs.zName = "faulty";
  vfs.xOpen = open_faulty;
  vfs.xDelete = [](sqlite3_vfs*, const char* name, int) {
    return fault.strikes() ? SQLITE_IOERR_DELETE : real_vfs->xDelete(real_vfs, name, 0);
  };
  sqlite3_vfs_register(&vfs, 0);
  return vfs.zName;
}

PackedTrial simulated(const std::string& name, int routines) {
  return labelled(simulation::simulate({.ranks = 4, .small_routines = routines}), "a/e/" + name);
}

/// The names of the store's trials, each of which must be whole.
std::string sound_trials(const std::string& path) {
  return Store({path}, Access::read).read([](StoreReader& reader) {
    EXPECT_TRUE(check_file(reader).empty());
    std::string names;
    for (const TrialInfo& trial : reader.trials()) {
      const auto damage = check_trial(reader, trial);
      EXPECT_FALSE(damage) << damage->problem;
      names += trial.name + " ";
    }
    return names;
  });
}

void fail_each_call(const std::string& start, const std::string& before, const std::string& after,
                    const std::function<void(Store&)>& operation) {
  const Scratch scratch;
  for (const Fault kind : {Fault{.code = SQLITE_IOERR_WRITE}, Fault{.code = SQLITE_FULL, .lasts = true}}) {
    int call = 0;
    for (bool struck = true; struck; ++call) {
      const std::string path = scratch.write(std::to_string(kind.code) + "-" + std::to_string(call), start);
      fault = kind;
      fault.calls_until = call;
      bool reported_done = true;
      try {
        Store store({.path = path, .vfs = faulty_vfs()}, Access::create);
        operation(store);
      } catch (const StoreError&) {
        reported_done = false;
      }
      struck = fault.struck;
      const std::string found = sound_trials(path);
      ASSERT_TRUE(found == after || (found == before && !reported_done))
          << "call " << call << " left: " << found;
      ASSERT_TRUE(struck || reported_done);
    }
    EXPECT_GT(call, 20);
  }
}

std::string store_of(const std::vector<std::string>& names) {
  const Vault vault;
  Store store({vault.store()}, Access::create);
  for (const auto& name : names) add_trial(store, simulated(name, 20 * static_cast<int>(name.size())));
  return read_file(vault.store());
}

TEST(DiskFault, TheFirstImport) {
  fail_each_call("", "", "new ", [](Store& store) { add_trial(store, simulated("new", 10)); });
}

TEST(DiskFault, ALaterImport) {
  fail_each_call(store_of({"old"}), "old ", "old new ",
                 [](Store& store) { add_trial(store, simulated("new", 100)); });
}

TEST(DiskFault, AMerge) {
  const Scratch scratch;
  Store source({scratch.write("source.db", store_of({"other"}))}, Access::read);
  fail_each_call(store_of({"old"}), "old ", "old other ", [&](Store& store) {
    add_trial(store,
              source.read([](StoreReader& reader) { return read_packed(reader, reader.trials().at(0)); }));
  });
}

/// A fault that lasts leaves the files as a kill at that moment would.
TEST(DiskFault, AMigrationWithTheFirstWrite) {
  const std::string old = "hybrid clock unmeasured names ";
  fail_each_call(released_store("format-1-rules"), old, "new " + old, [](Store& store) {
    add_trial(store, labelled(flat_trial({{"f", {1}}}), "a/e/new"));
  });
}

TEST(DiskFault, ARemoval) {
  fail_each_call(store_of({"doomed", "kept"}), "doomed kept ", "kept ", [](Store& store) {
    store.write([](StoreReader& writer) { remove_trials(writer, writer.trials("name = 'doomed'")); });
  });
}

}  // namespace
}  // namespace perfvault::testing
