// The OTF2 library trusts its files: a damaged count makes it abort, or read past its buffers. So it runs in
// a child process, which passes the records on through a pipe.
#pragma once

#include <sys/types.h>

#include <functional>
#include <optional>
#include <vector>

#include "importers/common/source_file.hpp"
#include "importers/otf2/numbers.hpp"

namespace perfvault::otf2 {

/// A record's fields follow its kind, in the order of the library's callback. An array is its length and its
/// items. An event starts with the step from the time of the last one.
enum class Record : std::uint8_t {
  end,      // of a file
  failure,  // the library's words

  anchor,  // the creator, the three parts of the version, and the size of a chunk of events
  clock_properties,
  string,
  system_tree_node,
  location_group,
  location,
  region,
  calling_context,
  group,
  communicator,
  intercommunicator,
  metric_member,
  metric_class,
  metric_instance,

  clock_offset,  // without fields

  enter,
  leave,
  context_enter,
  context_leave,
  context_sample,
  send,
  isend,
  isend_complete,
  receive,
  irecv_request,
  irecv,
  request_cancelled,
  collective_begin,
  collective_end,
  metric,  // the metric, and an array of types with values
  put,
  get,
  transfer_complete,
  buffer_flush,
  measurement_switch,
  program_begin,
  // These have only a time.
  nonblocking_collective,
  task_switch,
  unknown,
  other,
};

/// A location, and the sizes of its files. No file has more records than bytes, which ends the loop that a
/// cut file sends the library into. A file of size 0 is not read.
struct LocationFiles {
  std::uint64_t id = 0;
  std::uint64_t definition_bytes = 0;
  std::uint64_t event_bytes = 0;
};

class LibraryProcess {
 public:
  /// Gives the anchor's record and `end`, then the global definitions and `end`.
  LibraryProcess(const std::string& anchor, std::uint64_t definition_bytes);
  /// Gives each location's clock offsets and `end`, then its events and `end`.
  LibraryProcess(const std::string& anchor, const std::vector<LocationFiles>& locations);
  LibraryProcess(const LibraryProcess&) = delete;
  LibraryProcess& operator=(const LibraryProcess&) = delete;
  ~LibraryProcess();

  /// The kind of the next record. Throws Error if the library has failed or crashed.
  Record next() {
    if (fields_.empty()) receive();
    const auto kind = fields_.get<Record>();
    if (kind == Record::failure) fail();
    return kind;
  }
  NumberReader& fields() { return fields_; }

 private:
  void start(std::uint64_t definition_bytes, const std::function<void(int pipe)>& work);
  void receive();
  [[noreturn]] void fail();

  pid_t child_ = -1;
  std::optional<Descriptor> pipe_;
  std::string batch_;
  NumberReader fields_;
};

}  // namespace perfvault::otf2
