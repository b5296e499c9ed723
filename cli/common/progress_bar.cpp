#include "cli/common/progress_bar.hpp"

#include <fmt/core.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <semaphore>
#include <thread>

#include "reports/table/characters.hpp"
#include "reports/table/format.hpp"
#include "schema/base/parallel.hpp"

namespace perfvault {

struct ProgressBar::Painter {
  void paint(const std::string& label, const Progress& progress) {
    using namespace std::chrono_literals;
    constexpr std::uint64_t width = 30;
    if (finished.try_acquire_for(250ms)) return;
    do {
      const std::uint64_t total = std::max<std::uint64_t>(progress.total, 1);
      const std::uint64_t done = std::min<std::uint64_t>(progress.done, total);
      const std::string bar(done * width / total, '#');
      std::fputs(fmt::format("\r{} [{:<{}}] {:3}%", label, bar, width, done * 100 / total).c_str(), stderr);
    } while (!finished.try_acquire_for(100ms));
    std::fputs("\r\x1b[K", stderr);
  }

  std::binary_semaphore finished{0};
  std::thread thread;
};

ProgressBar::ProgressBar(const std::string& label) {
  if (isatty(STDERR_FILENO) == 0) return;
  painter_ = std::make_unique<Painter>();
  painter_->thread = thread_if_possible(
      [this, shown = shorten_middle(terminal_safe(label), 36)] { painter_->paint(shown, progress); });
}

ProgressBar::~ProgressBar() {
  if (!painter_ || !painter_->thread.joinable()) return;
  painter_->finished.release();
  painter_->thread.join();
}

}  // namespace perfvault
