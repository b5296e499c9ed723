#pragma once

#include <future>

#include "cli/common/labels.hpp"
#include "cli/inbox/inbox.hpp"

namespace perfvault {

/// Stores trials while the next are read, and prints what came of each. The small ones that gather while a
/// transaction waits for the lock and the disk share the next.
class ImportQueue {
 public:
  /// With an inbox, the trials go there, and the store is not touched.
  ImportQueue(StoreOptions options, SameContent policy, std::string_view verb,
              std::optional<Inbox> inbox = std::nullopt)
      : options_(std::move(options)), policy_(policy), verb_(verb), inbox_(std::move(inbox)) {}

  /// `tags_to_show` are those that the user did not type.
  void add(const std::string& path, PackedTrial packed, const Tags& tags_to_show = {});
  /// The notes of the trial that was added last are stored, but not printed.
  void silence_notes() { waiting_.entries.back().notes.clear(); }
  /// Has `action` run on this thread, once the trial that was added last is safe in the store.
  void once_stored(std::function<void()> action) { waiting_.entries.back().once_stored = std::move(action); }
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
    std::function<void()> once_stored;
  };
  struct Report {
    std::string line;
    std::vector<std::string> notes;
    std::function<void()> once_stored;
  };
  struct Batch {
    std::vector<PackedTrial> trials;
    std::vector<Entry> entries;
    std::uint64_t cells = 0;
  };
  std::vector<Report> store(Batch& batch);
  std::vector<Stored> deliver(std::span<PackedTrial> trials);
  std::vector<std::string> about_skipping(const Entry& entry, const Stored& stored);
  static void print(const std::vector<Report>& reports);

  StoreOptions options_;
  SameContent policy_;
  std::string verb_;
  std::optional<Inbox> inbox_;
  std::optional<Store> store_;
  Batch waiting_;
  std::future<std::vector<Report>> storing_;
};

}  // namespace perfvault
