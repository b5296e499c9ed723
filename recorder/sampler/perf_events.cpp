#include "recorder/sampler/perf_events.hpp"

#include <fmt/core.h>
#include <sched.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <algorithm>
#include <atomic>
#include <bit>
#include <cerrno>
#include <ctime>
#include <queue>
#include <utility>

#include "recorder/proc_files.hpp"
#include "recorder/sampler/unwind.hpp"
#include "schema/base/error.hpp"
#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

constexpr std::size_t kib = 1024;
constexpr std::size_t least_buffer = 16 * kib;

std::size_t page_size() { return static_cast<std::size_t>(sysconf(_SC_PAGESIZE)); }

perf_event_attr sampling_event(std::uint64_t period_ns, std::size_t buffer, bool with_kernel) {
  perf_event_attr event{.type = PERF_TYPE_SOFTWARE, .size = sizeof event, .config = PERF_COUNT_SW_CPU_CLOCK};
  event.sample_period = period_ns;
  event.sample_type = PERF_SAMPLE_TID | PERF_SAMPLE_TIME | PERF_SAMPLE_REGS_USER | PERF_SAMPLE_STACK_USER;
  event.sample_regs_user = registers::perf_mask;
  event.sample_stack_user =
      static_cast<std::uint32_t>(std::min(std::clamp(buffer / 16, 8 * kib, largest_stack_copy), buffer / 4));
  event.disabled = event.enable_on_exec = event.inherit = event.exclude_hv = 1;
  event.exclude_kernel = !with_kernel;
  event.mmap = event.mmap2 = event.comm = event.comm_exec = event.task = event.context_switch = 1;
  event.sample_id_all = event.use_clockid = event.watermark = 1;
  event.clockid = CLOCK_MONOTONIC;
  event.wakeup_watermark = static_cast<std::uint32_t>(buffer / 4);
  return event;
}

int open_event(perf_event_attr event, pid_t process, int cpu) {
  return static_cast<int>(syscall(SYS_perf_event_open, &event, process, cpu, -1, PERF_FLAG_FD_CLOEXEC));
}

/// 0, or the error.
int try_event(bool with_kernel) {
  const int descriptor = open_event(sampling_event(1'000'000, least_buffer, with_kernel), 0, -1);
  return descriptor < 0 ? errno : close(descriptor);
}

std::string paranoid_level() { return std::string(trim(proc_file("/proc/sys/kernel/perf_event_paranoid"))); }

/// Buffers are locked memory: a user has an allowance for each CPU, and then each process its own limit.
std::size_t locked_memory_share(std::size_t cpus, std::size_t neighbours) {
  constexpr std::size_t enough = 16 * kib * kib;
  rlimit limit{};
  getrlimit(RLIMIT_MEMLOCK, &limit);
  const auto allowance = static_cast<std::size_t>(
      parse_integer(trim(proc_file("/proc/sys/kernel/perf_event_mlock_kb"))).value_or(516));
  return allowance * kib * cpus / neighbours + std::min<std::size_t>(limit.rlim_cur, enough);
}

}  // namespace

class PerfEvents::Ring {
 public:
  explicit Ring(int descriptor) : descriptor_(descriptor) {}
  Ring(Ring&& other) noexcept
      : descriptor_(std::exchange(other.descriptor_, -1)),
        size_(other.size_),
        control_(std::exchange(other.control_, nullptr)) {}
  ~Ring() {
    if (control_ != nullptr) munmap(control_, page_size() + size_);
    if (descriptor_ >= 0) close(descriptor_);
  }

  bool map(std::size_t size) {
    size_ = std::max(size, page_size());
    void* memory = mmap(nullptr, page_size() + size_, PROT_READ | PROT_WRITE, MAP_SHARED, descriptor_, 0);
    if (memory != MAP_FAILED) control_ = static_cast<perf_event_mmap_page*>(memory);
    return control_ != nullptr;
  }

  int descriptor() const { return descriptor_; }

  /// The oldest record, which stays valid until `pop`.
  std::optional<PerfRecord> peek() {
    const std::uint64_t tail = control_->data_tail;
    if (tail == __atomic_load_n(&control_->data_head, __ATOMIC_ACQUIRE)) return std::nullopt;
    const char* data = reinterpret_cast<const char*>(control_) + control_->data_offset;
    const std::size_t start = tail % size_;
    perf_event_header header{};
    std::memcpy(&header, data + start, sizeof header);  // records are aligned, so it does not wrap
    std::span<const char> bytes(data + start, header.size);
    if (start + header.size > size_) {
      unwrapped_.resize(header.size);
      std::memcpy(unwrapped_.data(), data + start, size_ - start);
      std::memcpy(unwrapped_.data() + (size_ - start), data, header.size - (size_ - start));
      bytes = unwrapped_;
    }
    // The ids and the time begin a sample, and end any other record.
    constexpr std::size_t identity_size = 16;
    const bool is_sample = header.type == PERF_RECORD_SAMPLE;
    bytes = bytes.subspan(sizeof header);
    RecordFields identity(is_sample ? bytes : bytes.last(identity_size));
    return PerfRecord{header, identity.next<pid_t>(), identity.next<pid_t>(), identity.next<std::uint64_t>(),
                      is_sample ? identity : RecordFields(bytes)};
  }

  void pop(const PerfRecord& record) {
    __atomic_store_n(&control_->data_tail, control_->data_tail + record.header.size, __ATOMIC_RELEASE);
  }

 private:
  int descriptor_;
  std::size_t size_ = 0;
  perf_event_mmap_page* control_ = nullptr;
  std::vector<char> unwrapped_;
};

std::uint64_t monotonic_ns() {
  timespec now{};
  clock_gettime(CLOCK_MONOTONIC, &now);
  return static_cast<std::uint64_t>(now.tv_sec) * 1'000'000'000 + static_cast<std::uint64_t>(now.tv_nsec);
}

std::string explain_refusal(int error, std::string_view level) {
  if (error != EACCES && error != EPERM && error != ENOSYS)
    return fmt::format("the kernel refuses to sample ({})", std::strerror(error));
  if (parse_integer(level) > 2) {
    return fmt::format(
        "the kernel forbids sampling: kernel.perf_event_paranoid is {}, and an administrator can allow it "
        "with `sysctl kernel.perf_event_paranoid=2`",
        level);
  }
  return fmt::format(
      "the kernel forbids sampling ({}): kernel.perf_event_paranoid is {}, so see whether a container or a "
      "security policy blocks perf_event_open",
      std::strerror(error), level.empty() ? "missing" : level);
}

std::optional<std::string> sampling_refusal() {
  if constexpr (registers::perf_mask == 0) return "perfvault samples on x86-64 and AArch64 only";
  const int error = try_event(false);
  return error == 0 ? std::nullopt : std::optional(explain_refusal(error, paranoid_level()));
}

PerfEvents::PerfEvents(pid_t process, std::uint64_t period_ns, std::size_t neighbours) {
  if (const auto refusal = sampling_refusal()) throw Error(*refusal);
  samples_kernel_ = try_event(true) == 0;

  // A program may leave the CPUs that it was bound to, so the others are watched too. On a large node their
  // buffers are small.
  const auto cpus = static_cast<std::size_t>(sysconf(_SC_NPROCESSORS_CONF));
  cpu_set_t bound;
  const bool is_large = cpus > 16 && sched_getaffinity(process, sizeof bound, &bound) == 0;
  const std::size_t likely = is_large ? static_cast<std::size_t>(CPU_COUNT(&bound)) : cpus;
  const std::size_t share = locked_memory_share(cpus, neighbours);
  const std::size_t fixed = cpus * page_size() + (cpus - likely) * least_buffer;
  constexpr std::uint64_t held_ns = 300'000'000;  // for as long as the sampler may be kept from a CPU
  const std::size_t ample =
      std::bit_ceil(std::max<std::size_t>(held_ns / period_ns, 32) * largest_stack_copy);
  std::size_t size =
      std::clamp(std::bit_floor((share - std::min(share, fixed)) / likely), least_buffer, ample);

  for (std::size_t cpu = 0; cpu < cpus;) {
    const std::size_t buffer = is_large && !CPU_ISSET(cpu, &bound) ? least_buffer : size;
    const int descriptor =
        open_event(sampling_event(period_ns, buffer, samples_kernel_), process, static_cast<int>(cpu++));
    const int error = errno;
    if (descriptor < 0 && error == ENODEV) continue;  // it is offline
    if (descriptor < 0) throw Error(explain_refusal(error, paranoid_level()));
    if (rings_.emplace_back(descriptor).map(buffer)) continue;
    if (size == least_buffer) {
      throw Error(
          "the sampler's buffers do not fit in locked memory: raise `ulimit -l` or "
          "kernel.perf_event_mlock_kb");
    }
    size /= 2;
    rings_.clear();
    cpu = 0;
  }
  for (const Ring& ring : rings_) polled_.push_back({.fd = ring.descriptor(), .events = POLLIN});
  polled_.push_back({.events = POLLIN});
}

PerfEvents::~PerfEvents() = default;

bool PerfEvents::wait(int descriptor, std::uint64_t until_ns) {
  const auto longest_ms = static_cast<int>((until_ns - std::min(until_ns, monotonic_ns())) / 1'000'000 + 1);
  polled_.back().fd = descriptor;
  if (poll(polled_.data(), polled_.size(), longest_ms) <= 0) return false;
  for (pollfd& entry : polled_) {
    if ((entry.revents & POLLHUP) != 0) entry.fd = -1;  // the processes have ended
  }
  return polled_.back().revents != 0;
}

void PerfEvents::drain(const std::function<void(PerfRecord&)>& take) {
  const std::uint64_t now = monotonic_ns();
  std::vector<std::optional<PerfRecord>> oldest(rings_.size());
  using Entry = std::pair<std::uint64_t, std::size_t>;
  std::priority_queue<Entry, std::vector<Entry>, std::greater<>> queue;
  const auto look = [&](std::size_t ring) {
    std::optional<PerfRecord>& record = oldest[ring] = rings_[ring].peek();
    if (record && record->time_ns <= now) queue.emplace(record->time_ns, ring);
  };
  for (std::size_t ring = 0; ring < rings_.size(); ++ring) look(ring);
  while (!queue.empty()) {
    const std::size_t ring = queue.top().second;
    queue.pop();
    if (std::optional<PerfRecord>& record = oldest[ring]) {
      take(*record);
      rings_[ring].pop(*record);
    }
    look(ring);
  }
}

}  // namespace perfvault::recorder
