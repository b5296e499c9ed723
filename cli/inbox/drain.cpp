#include "cli/inbox/drain.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <filesystem>

#include "cli/common/import_queue.hpp"
#include "cli/common/output.hpp"
#include "reports/table/format.hpp"
#include "schema/base/text.hpp"

namespace perfvault {
namespace {

/// Another drain has taken it.
bool is_gone(const std::string& path) {
  return access(path.c_str(), F_OK) != 0 && (errno == ENOENT || errno == ESTALE);
}

/// In the order in which they were added.
std::vector<PackedTrial> read_waiting_file(const std::string& path) {
  return Store(Inbox::options_for(path), Access::read).read([](StoreReader& reader) {
    std::vector<TrialInfo> listed = reader.trials();
    std::ranges::sort(listed, {}, &TrialInfo::id);
    std::vector<PackedTrial> trials;
    trials.reserve(listed.size());
    for (const TrialInfo& trial : listed) trials.push_back(read_packed(reader, trial));
    return trials;
  });
}

class Drain {
 public:
  Drain(const StoreOptions& target, SameContent policy) : queue_(target, policy, "Merged") {}

  bool run(const std::vector<std::string>& paths) {
    for (const std::string& path : paths) {
      queue_.keep_storing();
      std::vector<PackedTrial> trials = read(path);
      if (trials.empty()) continue;
      for (PackedTrial& trial : trials) {
        const std::string source = fmt::format("{} of {}", trial.info.full_name(), path);
        queue_.add(source, std::move(trial));
        queue_.silence_notes();  // its job has told them
      }
      queue_.once_stored([this, path] { remove(path); });
    }
    queue_.finish();
    return is_whole_;
  }

 private:
  /// Only damage sets a file aside. Another cause, such as a permission or a newer format, may pass.
  std::vector<PackedTrial> read(const std::string& path) {
    try {
      if (Inbox::is_intact(path)) return read_waiting_file(path);
      fail(
          fmt::format("{} has changed since it was written, and is set aside; to merge what is whole in it, "
                      "name it to 'perfvault merge'",
                      Inbox::set_aside(path)));
    } catch (const Error& error) {
      if (!is_gone(path)) fail(fmt::format("{}; it stays in the inbox", error.what()));
    }
    return {};
  }

  void remove(const std::string& path) {
    if (unlink(path.c_str()) == 0) return;
    const std::string cause = std::strerror(errno);
    if (!is_gone(path))
      fail(fmt::format("{} is merged, but cannot be removed: {}; merge as the inbox's owner", path, cause));
  }

  void fail(const std::string& message) {
    print_error(message);
    is_whole_ = false;
  }

  bool is_whole_ = true;
  ImportQueue queue_;
};

/// A job that was only paused then finds its file gone, and fails. So no finished trial is lost.
void remove_abandoned(const Inbox& inbox, const std::vector<std::string>& paths) {
  const auto removed =
      std::ranges::count_if(paths, [](const std::string& path) { return unlink(path.c_str()) == 0; });
  if (removed == 0) return;
  print_notes({fmt::format("Removed {} that jobs left in {} more than a day ago.",
                           counted(static_cast<std::size_t>(removed), "unfinished file"), inbox.folder())});
}

}  // namespace

bool drain(const Inbox& inbox, const StoreOptions& target, SameContent policy) {
  const Inbox::Contents contents = inbox.contents();
  const bool is_whole = Drain(target, policy).run(contents.waiting);
  remove_abandoned(inbox, contents.abandoned);
  if (contents.set_aside > 0) {
    print_notes({fmt::format("{} still holds {}, ending in .damaged.", inbox.folder(),
                             counted(contents.set_aside, "damaged file"))});
  }
  if (!contents.waiting.empty()) return is_whole;
  // Most likely a folder of stores, whose owner would take silence for a merge.
  for (const std::string& path : contents.other_stores) {
    std::error_code missing;
    if (std::filesystem::equivalent(path, target.path, missing)) continue;
    print_error(
        fmt::format("nothing that --inbox wrote waits in {}; to merge a store such as {}, name its file",
                    inbox.folder(), path));
    return false;
  }
  print_result(terminal_safe("Nothing waits in " + inbox.folder()) + "\n");
  return true;
}

}  // namespace perfvault
