#include "cli/common/scratch_folder.hpp"

#include <chrono>
#include <filesystem>
#include <optional>
#include <semaphore>
#include <thread>

#include "cli/common/signals.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault {
namespace {

/// A signal handler cannot walk a folder, and an importer may be busy for minutes. So a thread watches.
class WatchedFolder {
 public:
  WatchedFolder() {
    if (!watcher_.joinable()) postponed_.reset();  // Ctrl-C must work, even if it leaves the folder
  }
  WatchedFolder(const WatchedFolder&) = delete;
  WatchedFolder& operator=(const WatchedFolder&) = delete;
  ~WatchedFolder() {
    finished_.release();
    if (watcher_.joinable()) watcher_.join();
  }

  const TemporaryFolder& folder() const { return folder_; }

 private:
  void watch() {
    constexpr int most_attempts = 1000;  // unpacking may add files until its folder is gone
    while (!signal_cancellation().is_requested()) {
      if (finished_.try_acquire_for(std::chrono::milliseconds(20))) return;
    }
    std::error_code error;
    for (int attempt = 0; attempt < most_attempts && std::filesystem::exists(folder_.path(), error);
         ++attempt)
      std::filesystem::remove_all(folder_.path(), error);
    postponed_.reset();
  }

  std::optional<PostponedSignals> postponed_{std::in_place};
  TemporaryFolder folder_;
  std::binary_semaphore finished_{0};
  std::thread watcher_ = thread_if_possible([this] { watch(); });
};

}  // namespace

std::shared_ptr<const TemporaryFolder> make_scratch_folder() {
  const auto watched = std::make_shared<WatchedFolder>();
  return {watched, &watched->folder()};
}

}  // namespace perfvault
