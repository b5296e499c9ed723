// Writes simulated OTF2 archives through the OTF2 library.
#pragma once

#include <otf2/otf2.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

namespace perfvault::testing {

struct Otf2Settings {
  std::string name = "traces";
  std::string creator;
  std::uint64_t ticks_per_second = 1'000'000'000;
  std::uint64_t started_ns = OTF2_UNDEFINED_TIMESTAMP;
  bool has_clock_offsets = false;  // of 0
};

/// Ids are as awkward as real ones: a location's is not its rank, and the world is not communicator 0.
class Otf2Writer {
 public:
  static constexpr OTF2_CommRef world = 7;
  static constexpr std::uint64_t chunk_size = OTF2_CHUNK_SIZE_MIN;

  /// Each rank has one thread, and each four ranks a host.
  Otf2Writer(const std::string& folder, std::uint32_t ranks, Otf2Settings settings = {});
  Otf2Writer(const Otf2Writer&) = delete;
  Otf2Writer& operator=(const Otf2Writer&) = delete;
  /// Finishes the archive.
  ~Otf2Writer();

  /// One location's records. The times of a call are its enter and its leave.
  class Line {
   public:
    OTF2_EvtWriter* events() const { return events_; }
    Line& enter(std::uint64_t time, const std::string& region);
    Line& leave(std::uint64_t time, const std::string& region);
    Line& call(std::uint64_t from, std::uint64_t to, const std::string& region,
               const std::function<void(OTF2_EvtWriter*)>& inside = {});
    Line& send(std::uint64_t from, std::uint64_t to, std::uint32_t peer, std::uint64_t bytes,
               OTF2_CommRef communicator = world, std::uint32_t tag = 0);
    Line& receive(std::uint64_t from, std::uint64_t to, std::uint32_t peer, std::uint64_t bytes,
                  OTF2_CommRef communicator = world, std::uint32_t tag = 0);
    Line& collective(std::uint64_t from, std::uint64_t to, const std::string& region,
                     OTF2_CollectiveOp operation, std::uint32_t root = OTF2_COLLECTIVE_ROOT_NONE,
                     OTF2_CommRef communicator = world);
    /// Frees its buffers early.
    void close();

   private:
    friend Otf2Writer;
    Otf2Writer* archive_ = nullptr;
    OTF2_EvtWriter* events_ = nullptr;
    std::uint64_t count_ = 0;
  };

  static OTF2_LocationRef location(std::uint32_t rank, std::uint64_t thread = 0) {
    return thread << 32 | (1'000'000 - rank);
  }
  Line& rank(std::uint32_t rank) { return thread(rank, 0, OTF2_LOCATION_TYPE_CPU_THREAD, "Master thread"); }
  Line& thread(std::uint32_t rank, std::uint64_t thread, OTF2_LocationType type, const std::string& name);

  OTF2_StringRef string(const std::string& text);
  OTF2_RegionRef region(const std::string& name);
  OTF2_GroupRef group(const std::vector<std::uint64_t>& ranks,
                      OTF2_GroupType type = OTF2_GROUP_TYPE_COMM_GROUP,
                      OTF2_GroupFlag flags = OTF2_GROUP_FLAG_NONE);
  OTF2_CommRef communicator(const std::string& name, OTF2_GroupRef group);
  /// A class of one member.
  OTF2_MetricRef metric(const std::string& name, OTF2_MetricMode mode, OTF2_MetricOccurrence occurrence,
                        std::int64_t exponent = 0, const std::string& unit = "#");
  OTF2_GlobalDefWriter* definitions() const { return definitions_; }

 private:
  struct Location {
    Line line;
    std::uint32_t rank;
    OTF2_LocationType type;
    OTF2_StringRef name;
  };

  void define_locations();

  Otf2Settings settings_;
  std::uint32_t ranks_;
  OTF2_Archive* archive_;
  OTF2_GlobalDefWriter* definitions_ = nullptr;
  std::map<OTF2_LocationRef, Location> locations_;
  std::map<std::string, std::uint32_t> strings_, regions_;
  std::uint32_t groups_ = 0, communicators_ = world, metrics_ = 0;
};

void write_metric(OTF2_EvtWriter* events, std::uint64_t time, OTF2_MetricRef metric, std::uint64_t value);

/// A ring of ranks. In each round they compute, send to the next and wait for the one before, and in every
/// tenth they reduce: 11.4 records a round. Their clocks start up to 0.7 ms apart.
void write_simulated_ring(const std::string& folder, std::uint32_t ranks, std::uint64_t rounds);

/// Two ranks with a record of each kind that an import keeps: a worker thread, a stream, and a location of
/// metrics on rank 0.
void write_simulated_hybrid(const std::string& folder);

}  // namespace perfvault::testing
