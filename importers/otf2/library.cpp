#include "importers/otf2/library.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <malloc.h>
#include <otf2/otf2.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdarg>
#include <cstdio>
#include <cstring>
#include <fstream>
#include <span>

#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::otf2 {
namespace {

constexpr std::size_t batch_size = 1U << 16;
constexpr int pipe_size = 1 << 20;

/// The child's side. It frees nothing but each location's buffers, since it ends with its work.
class Child {
 public:
  Child(int pipe, const std::string& anchor) : pipe_(pipe) {
    // Makes malloc give zeros. A cut file would otherwise go on with whatever its buffer held before.
    mallopt(M_PERTURB, 0xFF);
    OTF2_Error_RegisterCallback(keep_first_words, this);
    reader_ = exists(OTF2_Reader_Open(anchor.c_str()));
    check(OTF2_Reader_SetSerialCollectiveCallbacks(reader_));
  }

  void read_global_definitions(std::uint64_t bytes);
  void read_locations(const std::vector<LocationFiles>& locations);

  template <class... Fields>
  NumberWriter& begin(Record kind, Fields... fields) {
    if (out_.bytes().size() >= batch_size) flush();
    out_.put(kind, fields...);
    return out_;
  }
  template <class... Fields>
  NumberWriter& begin_event(Record kind, OTF2_TimeStamp time, Fields... fields) {
    return begin(kind, step_from(time_, time), fields...);
  }

 private:
  static OTF2_ErrorCode keep_first_words(void* child, const char*, std::uint64_t, const char*,
                                         OTF2_ErrorCode code, const char* format, va_list arguments) {
    std::string& words = static_cast<Child*>(child)->words_;
    if (!words.empty() || code == OTF2_WARNING || code == OTF2_DEPRECATED) return code;
    std::array<char, 200> detail{};
    if (format != nullptr) std::vsnprintf(detail.data(), detail.size(), format, arguments);
    words = fmt::format("{}: {}", OTF2_Error_GetDescription(code), trim(detail.data()));
    return code;
  }

  [[noreturn]] void give_up(std::string_view words) {
    begin(Record::failure).put_text(words);
    flush();
    _exit(0);
  }
  void check(OTF2_ErrorCode code) {
    if (code != OTF2_SUCCESS) give_up(words_.empty() ? OTF2_Error_GetDescription(code) : words_);
  }
  template <class Handle>
  Handle* exists(Handle* handle) {
    if (handle == nullptr) check(OTF2_ERROR_INVALID_DATA);
    return handle;
  }

  /// Reads up to `bytes` records by `read`.
  template <class Handle>
  void read_file(OTF2_ErrorCode (*read)(OTF2_Reader*, Handle*, std::uint64_t, std::uint64_t*), Handle* file,
                 std::uint64_t bytes) {
    std::uint64_t records = 0;
    check(read(reader_, file, bytes, &records));
    if (records >= bytes) give_up("it reads the same records over and over");
  }
  /// The parent hears of it at once, so that it blames a crash on the right file.
  void end_file() {
    begin(Record::end);
    flush();
    time_ = 0;
  }

  void flush() {
    const std::uint64_t size = out_.bytes().size();
    for (std::string_view part : {{reinterpret_cast<const char*>(&size), sizeof size}, out_.bytes()}) {
      while (!part.empty()) {
        const ssize_t written = write(pipe_, part.data(), part.size());
        if (written <= 0) _exit(1);
        part.remove_prefix(static_cast<std::size_t>(written));
      }
    }
    out_.clear();
  }

  int pipe_;
  OTF2_Reader* reader_ = nullptr;
  NumberWriter out_;
  OTF2_TimeStamp time_ = 0;
  std::string words_;
};

Child& child_of(void* data) { return *static_cast<Child*>(data); }

template <class Item>
OTF2_CallbackCode put_array(NumberWriter& out, const Item* items, std::size_t count) {
  out.put(count);
  for (const Item item : std::span(items, count)) out.put(item);
  return OTF2_CALLBACK_SUCCESS;
}

template <Record kind, class... Fields>
OTF2_CallbackCode pass_definition(void* child, Fields... fields) {
  child_of(child).begin(kind, fields...);
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode pass_string(void* child, OTF2_StringRef id, const char* text) {
  child_of(child).begin(Record::string, id).put_text(text);
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode pass_group(void* child, OTF2_GroupRef id, OTF2_StringRef, OTF2_GroupType type,
                             OTF2_Paradigm paradigm, OTF2_GroupFlag flags, std::uint32_t count,
                             const std::uint64_t* members) {
  return put_array(child_of(child).begin(Record::group, id, type, paradigm, flags), members, count);
}

OTF2_CallbackCode pass_metric_class(void* child, OTF2_MetricRef id, std::uint8_t count,
                                    const OTF2_MetricMemberRef* members, OTF2_MetricOccurrence occurrence,
                                    OTF2_RecorderKind) {
  return put_array(child_of(child).begin(Record::metric_class, id, occurrence), members, count);
}

OTF2_CallbackCode pass_clock_offset(void* child, OTF2_TimeStamp, std::int64_t, double) {
  return pass_definition<Record::clock_offset>(child);
}

template <Record kind, class... Fields>
OTF2_CallbackCode pass_event(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t, void* child,
                             OTF2_AttributeList*, Fields... fields) {
  child_of(child).begin_event(kind, time, fields...);
  return OTF2_CALLBACK_SUCCESS;
}

template <Record kind, class... Fields>
OTF2_CallbackCode pass_time(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t, void* child,
                            OTF2_AttributeList*, Fields...) {
  child_of(child).begin_event(kind, time);
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode pass_metric(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t, void* child,
                              OTF2_AttributeList*, OTF2_MetricRef metric, std::uint8_t count,
                              const OTF2_Type* types, const OTF2_MetricValue* values) {
  NumberWriter& out = child_of(child).begin_event(Record::metric, time, metric, count);
  for (std::size_t at = 0; at < count; ++at) out.put(types[at], values[at].unsigned_int);
  return OTF2_CALLBACK_SUCCESS;
}

OTF2_CallbackCode pass_program(OTF2_LocationRef, OTF2_TimeStamp time, std::uint64_t, void* child,
                               OTF2_AttributeList*, OTF2_StringRef name, std::uint32_t count,
                               const OTF2_StringRef* arguments) {
  return put_array(child_of(child).begin_event(Record::program_begin, time, name), arguments, count);
}

void pass_only_times(OTF2_EvtReaderCallbacks* all, auto... setters) {
  (setters(all, pass_time<Record::other>), ...);
}

void set_definition_callbacks(OTF2_GlobalDefReaderCallbacks* all) {
  OTF2_GlobalDefReaderCallbacks_SetStringCallback(all, pass_string);
  OTF2_GlobalDefReaderCallbacks_SetGroupCallback(all, pass_group);
  OTF2_GlobalDefReaderCallbacks_SetMetricClassCallback(all, pass_metric_class);
  OTF2_GlobalDefReaderCallbacks_SetClockPropertiesCallback(all, pass_definition<Record::clock_properties>);
  OTF2_GlobalDefReaderCallbacks_SetSystemTreeNodeCallback(all, pass_definition<Record::system_tree_node>);
  OTF2_GlobalDefReaderCallbacks_SetLocationGroupCallback(all, pass_definition<Record::location_group>);
  OTF2_GlobalDefReaderCallbacks_SetLocationCallback(all, pass_definition<Record::location>);
  OTF2_GlobalDefReaderCallbacks_SetRegionCallback(all, pass_definition<Record::region>);
  OTF2_GlobalDefReaderCallbacks_SetCallingContextCallback(all, pass_definition<Record::calling_context>);
  OTF2_GlobalDefReaderCallbacks_SetCommCallback(all, pass_definition<Record::communicator>);
  OTF2_GlobalDefReaderCallbacks_SetInterCommCallback(all, pass_definition<Record::intercommunicator>);
  OTF2_GlobalDefReaderCallbacks_SetMetricMemberCallback(all, pass_definition<Record::metric_member>);
  OTF2_GlobalDefReaderCallbacks_SetMetricInstanceCallback(all, pass_definition<Record::metric_instance>);
}

void set_event_callbacks(OTF2_EvtReaderCallbacks* all) {
  OTF2_EvtReaderCallbacks_SetMetricCallback(all, pass_metric);
  OTF2_EvtReaderCallbacks_SetProgramBeginCallback(all, pass_program);
  OTF2_EvtReaderCallbacks_SetEnterCallback(all, pass_event<Record::enter>);
  OTF2_EvtReaderCallbacks_SetLeaveCallback(all, pass_event<Record::leave>);
  OTF2_EvtReaderCallbacks_SetCallingContextEnterCallback(all, pass_event<Record::context_enter>);
  OTF2_EvtReaderCallbacks_SetCallingContextLeaveCallback(all, pass_event<Record::context_leave>);
  OTF2_EvtReaderCallbacks_SetCallingContextSampleCallback(all, pass_event<Record::context_sample>);
  OTF2_EvtReaderCallbacks_SetMpiSendCallback(all, pass_event<Record::send>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCallback(all, pass_event<Record::isend>);
  OTF2_EvtReaderCallbacks_SetMpiIsendCompleteCallback(all, pass_event<Record::isend_complete>);
  OTF2_EvtReaderCallbacks_SetMpiRecvCallback(all, pass_event<Record::receive>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvRequestCallback(all, pass_event<Record::irecv_request>);
  OTF2_EvtReaderCallbacks_SetMpiIrecvCallback(all, pass_event<Record::irecv>);
  OTF2_EvtReaderCallbacks_SetMpiRequestCancelledCallback(all, pass_event<Record::request_cancelled>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveBeginCallback(all, pass_event<Record::collective_begin>);
  OTF2_EvtReaderCallbacks_SetMpiCollectiveEndCallback(all, pass_event<Record::collective_end>);
  OTF2_EvtReaderCallbacks_SetRmaPutCallback(all, pass_event<Record::put>);
  OTF2_EvtReaderCallbacks_SetRmaGetCallback(all, pass_event<Record::get>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteBlockingCallback(all, pass_event<Record::transfer_complete>);
  OTF2_EvtReaderCallbacks_SetRmaOpCompleteNonBlockingCallback(all, pass_event<Record::transfer_complete>);
  OTF2_EvtReaderCallbacks_SetBufferFlushCallback(all, pass_event<Record::buffer_flush>);
  OTF2_EvtReaderCallbacks_SetMeasurementOnOffCallback(all, pass_event<Record::measurement_switch>);
  OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveRequestCallback(all,
                                                                  pass_time<Record::nonblocking_collective>);
  OTF2_EvtReaderCallbacks_SetThreadTaskSwitchCallback(all, pass_time<Record::task_switch>);
  OTF2_EvtReaderCallbacks_SetOmpTaskSwitchCallback(all, pass_time<Record::task_switch>);
  OTF2_EvtReaderCallbacks_SetUnknownCallback(all, pass_time<Record::unknown>);
  // A record of any kind may be the first or last of its thread.
  pass_only_times(
      all, OTF2_EvtReaderCallbacks_SetMpiRequestTestCallback, OTF2_EvtReaderCallbacks_SetOmpForkCallback,
      OTF2_EvtReaderCallbacks_SetOmpJoinCallback, OTF2_EvtReaderCallbacks_SetOmpAcquireLockCallback,
      OTF2_EvtReaderCallbacks_SetOmpReleaseLockCallback, OTF2_EvtReaderCallbacks_SetOmpTaskCreateCallback,
      OTF2_EvtReaderCallbacks_SetOmpTaskCompleteCallback, OTF2_EvtReaderCallbacks_SetParameterStringCallback,
      OTF2_EvtReaderCallbacks_SetParameterIntCallback,
      OTF2_EvtReaderCallbacks_SetParameterUnsignedIntCallback,
      OTF2_EvtReaderCallbacks_SetRmaWinCreateCallback, OTF2_EvtReaderCallbacks_SetRmaWinDestroyCallback,
      OTF2_EvtReaderCallbacks_SetRmaCollectiveBeginCallback,
      OTF2_EvtReaderCallbacks_SetRmaCollectiveEndCallback, OTF2_EvtReaderCallbacks_SetRmaGroupSyncCallback,
      OTF2_EvtReaderCallbacks_SetRmaRequestLockCallback, OTF2_EvtReaderCallbacks_SetRmaAcquireLockCallback,
      OTF2_EvtReaderCallbacks_SetRmaTryLockCallback, OTF2_EvtReaderCallbacks_SetRmaReleaseLockCallback,
      OTF2_EvtReaderCallbacks_SetRmaSyncCallback, OTF2_EvtReaderCallbacks_SetRmaWaitChangeCallback,
      OTF2_EvtReaderCallbacks_SetRmaAtomicCallback, OTF2_EvtReaderCallbacks_SetRmaOpTestCallback,
      OTF2_EvtReaderCallbacks_SetRmaOpCompleteRemoteCallback, OTF2_EvtReaderCallbacks_SetThreadForkCallback,
      OTF2_EvtReaderCallbacks_SetThreadJoinCallback, OTF2_EvtReaderCallbacks_SetThreadTeamBeginCallback,
      OTF2_EvtReaderCallbacks_SetThreadTeamEndCallback, OTF2_EvtReaderCallbacks_SetThreadAcquireLockCallback,
      OTF2_EvtReaderCallbacks_SetThreadReleaseLockCallback,
      OTF2_EvtReaderCallbacks_SetThreadTaskCreateCallback,
      OTF2_EvtReaderCallbacks_SetThreadTaskCompleteCallback, OTF2_EvtReaderCallbacks_SetThreadCreateCallback,
      OTF2_EvtReaderCallbacks_SetThreadBeginCallback, OTF2_EvtReaderCallbacks_SetThreadWaitCallback,
      OTF2_EvtReaderCallbacks_SetThreadEndCallback, OTF2_EvtReaderCallbacks_SetIoCreateHandleCallback,
      OTF2_EvtReaderCallbacks_SetIoDestroyHandleCallback,
      OTF2_EvtReaderCallbacks_SetIoDuplicateHandleCallback, OTF2_EvtReaderCallbacks_SetIoSeekCallback,
      OTF2_EvtReaderCallbacks_SetIoChangeStatusFlagsCallback, OTF2_EvtReaderCallbacks_SetIoDeleteFileCallback,
      OTF2_EvtReaderCallbacks_SetIoOperationBeginCallback, OTF2_EvtReaderCallbacks_SetIoOperationTestCallback,
      OTF2_EvtReaderCallbacks_SetIoOperationIssuedCallback,
      OTF2_EvtReaderCallbacks_SetIoOperationCompleteCallback,
      OTF2_EvtReaderCallbacks_SetIoOperationCancelledCallback,
      OTF2_EvtReaderCallbacks_SetIoAcquireLockCallback, OTF2_EvtReaderCallbacks_SetIoReleaseLockCallback,
      OTF2_EvtReaderCallbacks_SetIoTryLockCallback, OTF2_EvtReaderCallbacks_SetProgramEndCallback,
      OTF2_EvtReaderCallbacks_SetNonBlockingCollectiveCompleteCallback,
      OTF2_EvtReaderCallbacks_SetCommCreateCallback, OTF2_EvtReaderCallbacks_SetCommDestroyCallback);
}

void Child::read_global_definitions(std::uint64_t bytes) {
  char* creator = nullptr;
  std::uint8_t major = 0, minor = 0, patch = 0;
  check(OTF2_Reader_GetCreator(reader_, &creator));
  check(OTF2_Reader_GetVersion(reader_, &major, &minor, &patch));
  std::uint64_t event_chunk = 0, definition_chunk = 0;
  check(OTF2_Reader_GetChunkSize(reader_, &event_chunk, &definition_chunk));
  begin(Record::anchor).put_text(creator != nullptr ? creator : "");
  out_.put(major, minor, patch, event_chunk);
  end_file();

  OTF2_GlobalDefReaderCallbacks* callbacks = exists(OTF2_GlobalDefReaderCallbacks_New());
  set_definition_callbacks(callbacks);
  OTF2_GlobalDefReader* file = exists(OTF2_Reader_GetGlobalDefReader(reader_));
  check(OTF2_Reader_RegisterGlobalDefCallbacks(reader_, file, callbacks, this));
  read_file(OTF2_Reader_ReadGlobalDefinitions, file, bytes);
  end_file();
}

void Child::read_locations(const std::vector<LocationFiles>& locations) {
  OTF2_DefReaderCallbacks* on_definitions = exists(OTF2_DefReaderCallbacks_New());
  OTF2_DefReaderCallbacks_SetClockOffsetCallback(on_definitions, pass_clock_offset);
  OTF2_EvtReaderCallbacks* on_events = exists(OTF2_EvtReaderCallbacks_New());
  set_event_callbacks(on_events);
  for (const LocationFiles& location : locations) check(OTF2_Reader_SelectLocation(reader_, location.id));
  check(OTF2_Reader_OpenDefFiles(reader_));
  check(OTF2_Reader_OpenEvtFiles(reader_));

  // The library maps ids and corrects times only after it has read the location's definitions.
  for (const LocationFiles& location : locations) {
    if (location.definition_bytes > 0) {
      OTF2_DefReader* file = exists(OTF2_Reader_GetDefReader(reader_, location.id));
      check(OTF2_Reader_RegisterDefCallbacks(reader_, file, on_definitions, this));
      read_file(OTF2_Reader_ReadLocalDefinitions, file, location.definition_bytes);
      check(OTF2_Reader_CloseDefReader(reader_, file));
    }
    end_file();
    if (location.event_bytes > 0) {
      OTF2_EvtReader* file = exists(OTF2_Reader_GetEvtReader(reader_, location.id));
      check(OTF2_Reader_RegisterEvtCallbacks(reader_, file, on_events, this));
      read_file(OTF2_Reader_ReadLocalEvents, file, location.event_bytes);
      check(OTF2_Reader_CloseEvtReader(reader_, file));
    }
    end_file();
  }
}

/// A crash is an answer here: it leaves no core or message, and runs none of the parent's handlers.
void die_quietly() {
  for (int number = 1; number < NSIG; ++number) {
    if (std::signal(number, SIG_DFL) == SIG_IGN) std::signal(number, SIG_IGN);  // as under nohup
  }
  const rlimit no_core{};
  setrlimit(RLIMIT_CORE, &no_core);
  dup2(open("/dev/null", O_WRONLY), STDERR_FILENO);
}

/// The library allocates what a damaged count asks for, up to 32 GiB, before it finds the file too short.
void limit_memory(std::uint64_t definition_bytes) {
  constexpr std::uint64_t for_buffers = 1U << 30;
  constexpr std::uint64_t for_each_byte = 16;  // twice what a one-byte id takes once it is unpacked
  std::uint64_t pages = 0;
  rlimit space{};
  if (!(std::ifstream("/proc/self/statm") >> pages) || getrlimit(RLIMIT_AS, &space) != 0) return;
  const std::uint64_t in_use = pages * static_cast<std::uint64_t>(getpagesize());
  space.rlim_cur = std::min<rlim_t>(space.rlim_cur, in_use + for_buffers + for_each_byte * definition_bytes);
  setrlimit(RLIMIT_AS, &space);
}

bool read_whole(int descriptor, std::span<char> bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::read(descriptor, bytes.data(), bytes.size());
    if (count < 0 && errno == EINTR) continue;
    if (count <= 0) return false;
    bytes = bytes.subspan(static_cast<std::size_t>(count));
  }
  return true;
}

[[noreturn]] void fail_to_start() {
  throw Error(fmt::format("cannot start a process for the OTF2 library: {}; check `ulimit -a`",
                          std::strerror(errno)));
}

}  // namespace

LibraryProcess::LibraryProcess(const std::string& anchor, std::uint64_t definition_bytes) {
  start(definition_bytes, [&](int pipe) { Child(pipe, anchor).read_global_definitions(definition_bytes); });
}

LibraryProcess::LibraryProcess(const std::string& anchor, const std::vector<LocationFiles>& locations) {
  // It keeps every location's definitions, but no events.
  std::uint64_t definition_bytes = 0;
  for (const LocationFiles& location : locations) definition_bytes += location.definition_bytes;
  start(definition_bytes, [&](int pipe) { Child(pipe, anchor).read_locations(locations); });
}

void LibraryProcess::start(std::uint64_t definition_bytes, const std::function<void(int pipe)>& work) {
  // The first call loads the library. In the child, a missing one would look like a crash.
  OTF2_Error_GetName(OTF2_SUCCESS);
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0) fail_to_start();
  pipe_.emplace(ends[0]);
  const Descriptor writing(ends[1]);
  fcntl(writing.number, F_SETPIPE_SZ, pipe_size);
  child_ = fork();
  if (child_ < 0) fail_to_start();
  if (child_ > 0) return;
  pipe_.reset();  // so that writing fails once the parent is gone
  die_quietly();
  try {
    limit_memory(definition_bytes);
    work(writing.number);
  } catch (...) {
    _exit(1);
  }
  _exit(0);
}

LibraryProcess::~LibraryProcess() {
  if (waitpid(child_, nullptr, WNOHANG) != 0) return;
  kill(child_, SIGKILL);
  waitpid(child_, nullptr, 0);
}

void LibraryProcess::receive() {
  std::uint64_t size = 0;
  const int pipe = pipe_ ? pipe_->number : -1;
  if (read_whole(pipe, {reinterpret_cast<char*>(&size), sizeof size}) && size <= limits::block_bytes.most) {
    batch_.resize(size);
    fields_ = NumberReader(batch_);
    if (read_whole(pipe, batch_)) return;
  }
  throw Damage("the OTF2 library crashes on it");
}

void LibraryProcess::fail() {
  std::string_view words = fields_.get_text();
  words = words.substr(0, std::min(words.find('\n'), words.find_last_not_of(".!: ") + 1));
  throw Damage(fmt::format("the OTF2 library cannot read it ({})", valid_utf8(words)));
}

}  // namespace perfvault::otf2
