#pragma once

#include <future>

#include "cli/common/labels.hpp"

namespace perfvault {

/// Stores trials while the next are read, and prints what came of each. The small ones that gather while a
/// transaction waits for the lock and the disk share the next.
class ImportQueue {
 public:
  ImportQueue(StoreOptions options, SameContent policy) : options_(std::move(options)), policy_(policy) {}

  /// `tags_to_show` are those that the user did not type.
  void add(const std::string& path, PackedTrial packed, const Tags& tags_to_show = {});
  /// Call it before work that takes a while. What is added between two calls is stored whole or not at all.
  void keep_storing();
  void finish();

 private:
  struct Entry {
    std::string path;
    std::vector<std::string> notes;
    std::string shown_tags;
    Tags tags;
    std::optional<std::string> given_date;
  };
  struct Report {
    std::string line;
    std::vector<std::string> notes;
  };
  struct Batch {
    std::vector<PackedTrial> trials;
    std::vector<Entry> entries;
    std::uint64_t cells = 0;
  };
  std::vector<Report> store(Batch& batch);
  std::vector<std::string> about_skipping(const Entry& entry, const Stored& stored);
  static void print(const std::vector<Report>& reports);

  StoreOptions options_;
  SameContent policy_;
  std::optional<Store> store_;
  Batch waiting_;
  std::future<std::vector<Report>> storing_;
};

}  // namespace perfvault
