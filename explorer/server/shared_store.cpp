#include "explorer/server/shared_store.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <set>
#include <utility>

#include "explorer/server/failure.hpp"
#include "schema/base/mention.hpp"

namespace perfvault {
namespace {

using std::chrono::milliseconds;

constexpr off_t pending_byte = 0x40000000;  // the first of the lock-byte page, in SQLite's file format
constexpr milliseconds writers_patience{1000};
constexpr milliseconds watch_interval{10}, queue_interval{2};
/// A read that was stopped pauses, for longer each time, so that it costs a long import little.
constexpr milliseconds first_pause{500}, longest_pause{8000};

/// Each request would repeat the notes of the one before.
std::function<void(const std::string&)> telling_once(std::function<void(const std::string&)> notify) {
  struct Told {
    std::mutex mutex;
    std::set<std::string> notes;
  };
  return [notify = std::move(notify), told = std::make_shared<Told>()](const std::string& note) {
    const std::lock_guard lock(told->mutex);
    if (told->notes.insert(note).second) notify(note);
  };
}

}  // namespace

/// A place among the readings, from when no writer waits.
class SharedStore::Turn {
 public:
  /// Calls `wait` for as long as one does.
  Turn(SharedStore& store, const Cancellation& client, const std::function<void()>& wait) : store_(store) {
    std::unique_lock lock(store_.mutex_);
    while (store_.has_waiting_writer()) {
      lock.unlock();
      wait();
      lock.lock();
    }
    reading_ = store_.readings_.emplace(store_.readings_.end());
    reading_->client = &client;
    // If this fails, so does opening the store, which says why.
    if (store_.descriptor_ < 0) store_.descriptor_ = open(store_.options_.path.c_str(), O_RDONLY | O_CLOEXEC);
    store_.changed_.notify_one();
  }
  Turn(const Turn&) = delete;
  Turn& operator=(const Turn&) = delete;
  ~Turn() {
    const std::lock_guard lock(store_.mutex_);
    store_.readings_.erase(reading_);
    if (store_.readings_.empty() && store_.descriptor_ >= 0) close(std::exchange(store_.descriptor_, -1));
  }

  Cancellation& cancellation() { return reading_->own; }

 private:
  SharedStore& store_;
  std::list<Reading>::iterator reading_;
};

SharedStore::SharedStore(StoreOptions options) : options_(std::move(options)) {
  options_.notify = telling_once(std::move(options_.notify));
  Store(options_, Access::read).read([](StoreReader&) {});
  watcher_ = std::thread([this] { watch(); });
}

SharedStore::~SharedStore() {
  {
    const std::lock_guard lock(mutex_);
    is_closing_ = true;
  }
  changed_.notify_one();
  watcher_.join();
}

bool SharedStore::has_waiting_writer() const {
  struct flock lock {
    .l_type = F_RDLCK, .l_whence = SEEK_SET, .l_start = pending_byte, .l_len = 1
  };
  return descriptor_ >= 0 && fcntl(descriptor_, F_GETLK, &lock) == 0 && lock.l_type == F_WRLCK;
}

void SharedStore::watch() {
  std::unique_lock lock(mutex_);
  for (Clock::time_point last_free = Clock::now(); !is_closing_;) {
    if (readings_.empty()) {
      changed_.wait(lock);
      last_free = Clock::now();
      continue;
    }
    if (!has_waiting_writer()) last_free = Clock::now();
    for (Reading& reading : readings_) {
      if (reading.client->is_requested() || Clock::now() - last_free > writers_patience)
        reading.own.request();
    }
    changed_.wait_for(lock, watch_interval);
  }
}

void SharedStore::read(const Cancellation& client, const std::function<void(StoreReader&)>& work) {
  std::chrono::duration<double> waited{0};
  const auto wait = [&] {
    client.throw_if_requested();
    if (waited.count() >= options_.wait_s) {
      throw HttpError(503, "busy",
                      fmt::format("another process keeps writing to {}; try again, or raise {}",
                                  options_.path, mention("wait")));
    }
    std::this_thread::sleep_for(queue_interval);
    waited += queue_interval;
  };
  for (milliseconds pause = first_pause;; pause = std::min(2 * pause, longest_pause)) {
    try {
      client.throw_if_requested();
      Turn turn(*this, client, wait);
      StoreOptions options = options_;
      options.cancellation = &turn.cancellation();
      return Store(std::move(options), Access::read).read(work);
    } catch (const Cancelled&) {
      for (const auto end = Clock::now() + pause; Clock::now() < end;) wait();
    }
  }
}

}  // namespace perfvault
