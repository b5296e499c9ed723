#include "tests/support/otf2_writer.hpp"

#include <algorithm>
#include <numeric>
#include <stdexcept>

namespace perfvault::testing {

Otf2Writer::Otf2Writer(const std::string& folder, std::uint32_t ranks, Otf2Settings settings)
    : settings_(std::move(settings)),
      ranks_(ranks),
      archive_(OTF2_Archive_Open(folder.c_str(), settings_.name.c_str(), OTF2_FILEMODE_WRITE, chunk_size,
                                 chunk_size, OTF2_SUBSTRATE_POSIX, OTF2_COMPRESSION_NONE)) {
  static const OTF2_FlushCallbacks always_flush{
      [](void*, OTF2_FileType, OTF2_LocationRef, void*, bool) -> OTF2_FlushType { return OTF2_FLUSH; },
      nullptr};
  if (archive_ == nullptr ||
      OTF2_Archive_SetFlushCallbacks(archive_, &always_flush, nullptr) != OTF2_SUCCESS ||
      OTF2_Archive_SetSerialCollectiveCallbacks(archive_) != OTF2_SUCCESS)
    throw std::runtime_error("cannot write an OTF2 archive in " + folder);
  OTF2_Archive_SetCreator(archive_, settings_.creator.c_str());
  OTF2_Archive_OpenEvtFiles(archive_);
  definitions_ = OTF2_Archive_GetGlobalDefWriter(archive_);
  OTF2_GlobalDefWriter_WriteClockProperties(definitions_, settings_.ticks_per_second, 0, 1,
                                            settings_.started_ns);

  std::vector<std::uint64_t> members(ranks);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) members[rank] = location(rank);
  group(members, OTF2_GROUP_TYPE_COMM_LOCATIONS);
  std::iota(members.begin(), members.end(), 0);
  communicator("MPI_COMM_WORLD", group(members));
}

void Otf2Writer::define_locations() {
  for (std::uint32_t at = 0; at < ranks_; ++at) {
    rank(at);
    if (at % 4 == 0) {
      OTF2_GlobalDefWriter_WriteSystemTreeNode(definitions_, at / 4, string("n" + std::to_string(at / 4)),
                                               string("node"), OTF2_UNDEFINED_SYSTEM_TREE_NODE);
    }
    OTF2_GlobalDefWriter_WriteLocationGroup(definitions_, ranks_ - at, string("process"),
                                            OTF2_LOCATION_GROUP_TYPE_PROCESS, at / 4,
                                            OTF2_UNDEFINED_LOCATION_GROUP);
  }
  for (auto& [id, place] : locations_) {
    place.line.close();
    OTF2_GlobalDefWriter_WriteLocation(definitions_, id, place.name, place.type, place.line.count_,
                                       ranks_ - place.rank);
  }
}

Otf2Writer::~Otf2Writer() {
  define_locations();
  OTF2_Archive_CloseEvtFiles(archive_);
  OTF2_Archive_OpenDefFiles(archive_);
  for (const auto& [id, place] : locations_) {
    OTF2_DefWriter* local = OTF2_Archive_GetDefWriter(archive_, id);
    if (settings_.has_clock_offsets) {
      OTF2_DefWriter_WriteClockOffset(local, 0, 0, 0);
      OTF2_DefWriter_WriteClockOffset(local, 1'000'000, 0, 0);
    }
    OTF2_Archive_CloseDefWriter(archive_, local);
  }
  OTF2_Archive_CloseDefFiles(archive_);
  OTF2_Archive_Close(archive_);
}

Otf2Writer::Line& Otf2Writer::thread(std::uint32_t rank, std::uint64_t thread, OTF2_LocationType type,
                                     const std::string& name) {
  const OTF2_LocationRef id = location(rank, thread);
  const auto [entry, is_new] = locations_.try_emplace(id, Location{{}, rank, type, string(name)});
  Line& line = entry->second.line;
  if (is_new) {
    line.archive_ = this;
    line.events_ = OTF2_Archive_GetEvtWriter(archive_, id);
  }
  return line;
}

OTF2_StringRef Otf2Writer::string(const std::string& text) {
  const auto [entry, is_new] = strings_.try_emplace(text, static_cast<std::uint32_t>(strings_.size()));
  if (is_new) OTF2_GlobalDefWriter_WriteString(definitions_, entry->second, text.c_str());
  return entry->second;
}

OTF2_RegionRef Otf2Writer::region(const std::string& name) {
  const auto [entry, is_new] = regions_.try_emplace(name, static_cast<std::uint32_t>(regions_.size()));
  if (is_new) {
    OTF2_GlobalDefWriter_WriteRegion(definitions_, entry->second, string(name), string(name), string(""),
                                     OTF2_REGION_ROLE_FUNCTION, OTF2_PARADIGM_USER, OTF2_REGION_FLAG_NONE,
                                     string("simulated.c"), 12, 20);
  }
  return entry->second;
}

OTF2_GroupRef Otf2Writer::group(const std::vector<std::uint64_t>& ranks, OTF2_GroupType type,
                                OTF2_GroupFlag flags) {
  OTF2_GlobalDefWriter_WriteGroup(definitions_, groups_, string(""), type, OTF2_PARADIGM_MPI, flags,
                                  static_cast<std::uint32_t>(ranks.size()), ranks.data());
  return groups_++;
}

OTF2_CommRef Otf2Writer::communicator(const std::string& name, OTF2_GroupRef group) {
  OTF2_GlobalDefWriter_WriteComm(definitions_, communicators_, string(name), group, OTF2_UNDEFINED_COMM,
                                 OTF2_COMM_FLAG_NONE);
  return communicators_++;
}

OTF2_MetricRef Otf2Writer::metric(const std::string& name, OTF2_MetricMode mode,
                                  OTF2_MetricOccurrence occurrence, std::int64_t exponent,
                                  const std::string& unit) {
  OTF2_GlobalDefWriter_WriteMetricMember(definitions_, metrics_, string(name), string(""),
                                         OTF2_METRIC_TYPE_OTHER, mode, OTF2_TYPE_UINT64, OTF2_BASE_DECIMAL,
                                         exponent, string(unit));
  OTF2_GlobalDefWriter_WriteMetricClass(definitions_, metrics_, 1, &metrics_, occurrence,
                                        OTF2_RECORDER_KIND_CPU);
  return metrics_++;
}

Otf2Writer::Line& Otf2Writer::Line::enter(std::uint64_t time, const std::string& region) {
  OTF2_EvtWriter_Enter(events_, nullptr, time, archive_->region(region));
  return *this;
}

Otf2Writer::Line& Otf2Writer::Line::leave(std::uint64_t time, const std::string& region) {
  OTF2_EvtWriter_Leave(events_, nullptr, time, archive_->region(region));
  return *this;
}

Otf2Writer::Line& Otf2Writer::Line::call(std::uint64_t from, std::uint64_t to, const std::string& region,
                                         const std::function<void(OTF2_EvtWriter*)>& inside) {
  enter(from, region);
  if (inside) inside(events_);
  return leave(to, region);
}

Otf2Writer::Line& Otf2Writer::Line::send(std::uint64_t from, std::uint64_t to, std::uint32_t peer,
                                         std::uint64_t bytes, OTF2_CommRef communicator, std::uint32_t tag) {
  enter(from, "MPI_Send");
  OTF2_EvtWriter_MpiSend(events_, nullptr, from, peer, communicator, tag, bytes);
  return leave(to, "MPI_Send");
}

Otf2Writer::Line& Otf2Writer::Line::receive(std::uint64_t from, std::uint64_t to, std::uint32_t peer,
                                            std::uint64_t bytes, OTF2_CommRef communicator,
                                            std::uint32_t tag) {
  enter(from, "MPI_Recv");
  OTF2_EvtWriter_MpiRecv(events_, nullptr, to, peer, communicator, tag, bytes);
  return leave(to, "MPI_Recv");
}

Otf2Writer::Line& Otf2Writer::Line::collective(std::uint64_t from, std::uint64_t to,
                                               const std::string& region, OTF2_CollectiveOp operation,
                                               std::uint32_t root, OTF2_CommRef communicator) {
  enter(from, region);
  OTF2_EvtWriter_MpiCollectiveBegin(events_, nullptr, from);
  OTF2_EvtWriter_MpiCollectiveEnd(events_, nullptr, to, operation, communicator, root, 8, 16);
  return leave(to, region);
}

void Otf2Writer::Line::close() {
  if (events_ == nullptr) return;
  OTF2_EvtWriter_GetNumberOfEvents(events_, &count_);
  OTF2_Archive_CloseEvtWriter(archive_->archive_, events_);
  events_ = nullptr;
}

void write_metric(OTF2_EvtWriter* events, std::uint64_t time, OTF2_MetricRef metric, std::uint64_t value) {
  const OTF2_Type type = OTF2_TYPE_UINT64;
  const OTF2_MetricValue reading{.unsigned_int = value};
  OTF2_EvtWriter_Metric(events, nullptr, time, metric, 1, &type, &reading);
}

void write_simulated_ring(const std::string& folder, std::uint32_t ranks, std::uint64_t rounds) {
  constexpr std::uint64_t period = 100'000;
  const auto work = [](std::uint64_t rank, std::uint64_t round) {
    const std::uint64_t mixed = (rank << 32 | round) * 0x9E3779B97F4A7C15;
    return 20'000 + ((mixed ^ mixed >> 29) * 0xBF58476D1CE4E5B9 >> 32) % 50'000;
  };
  Otf2Writer archive(folder, ranks);
  for (std::uint32_t rank = 0; rank < ranks; ++rank) {
    const std::uint32_t before = (rank + ranks - 1) % ranks;
    std::uint64_t start = rank % 8 * period;
    Otf2Writer::Line& line = archive.rank(rank).enter(start, "main").call(start, start + period, "MPI_Init");
    for (std::uint64_t round = 0; round < rounds; ++round) {
      start += period;
      const std::uint64_t computed = start + work(rank, round);
      const std::uint64_t arrived = start + std::max(work(rank, round), work(before, round)) + 2'000;
      line.call(start + 100, start + 300, "MPI_Irecv",
                [&](auto* events) { OTF2_EvtWriter_MpiIrecvRequest(events, nullptr, start + 200, 1); })
          .call(start + 400, computed, "compute")
          .send(computed + 50, computed + 500, (rank + 1) % ranks, 4096)
          .call(computed + 600, arrived + 50, "MPI_Wait", [&](auto* events) {
            OTF2_EvtWriter_MpiIrecv(events, nullptr, arrived, before, Otf2Writer::world, 0, 4096, 1);
          });
      if (round % 10 == 9)
        line.collective(arrived + 100, start + 90'000, "MPI_Allreduce", OTF2_COLLECTIVE_OP_ALLREDUCE);
    }
    line.call(start + period, start + 2 * period, "MPI_Finalize").leave(start + 2 * period, "main").close();
  }
}

void write_simulated_hybrid(const std::string& folder) {
  Otf2Writer archive(folder, 2, {.creator = "Score-P 8.0", .has_clock_offsets = true});
  const auto cycles =
      archive.metric("PAPI_TOT_CYC", OTF2_METRIC_ACCUMULATED_START, OTF2_METRIC_SYNCHRONOUS_STRICT);
  const auto power = archive.metric("power", OTF2_METRIC_ACCUMULATED_START, OTF2_METRIC_ASYNCHRONOUS, -3);

  Otf2Writer::Line& first = archive.rank(0);
  const OTF2_StringRef argument = archive.string("-n");
  OTF2_EvtWriter_ProgramBegin(first.events(), nullptr, 0, archive.string("./solve"), 1, &argument);
  first.enter(0, "main").call(1, 2, "MPI_Isend", [](auto* events) {
    OTF2_EvtWriter_MpiIsend(events, nullptr, 1, 1, Otf2Writer::world, 5, 64, 9);
  });
  first.call(3, 6, "MPI_Wait", [](auto* events) { OTF2_EvtWriter_MpiIsendComplete(events, nullptr, 5, 9); });
  first.collective(50, 60, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, 1).leave(100, "main");
  archive.rank(1).enter(0, "main").receive(2, 4, 0, 64, Otf2Writer::world, 5);
  archive.rank(1).collective(55, 58, "MPI_Bcast", OTF2_COLLECTIVE_OP_BCAST, 1).leave(100, "main");

  Otf2Writer::Line& stream = archive.thread(0, 1, OTF2_LOCATION_TYPE_ACCELERATOR_STREAM, "CUDA[1:7]");
  OTF2_EvtWriter_RmaGet(stream.events(), nullptr, 10, 0, 0, 4096, 42);
  OTF2_EvtWriter_RmaOpCompleteBlocking(stream.events(), nullptr, 15, 0, 42);
  stream.call(15, 20, "COMPUTE IDLE").call(20, 45, "axpy");

  // The counter passes 2^60, where a double has lost its last digits.
  constexpr std::uint64_t base = std::uint64_t{1} << 60;
  Otf2Writer::Line& worker = archive.thread(0, 2, OTF2_LOCATION_TYPE_CPU_THREAD, "OMP thread 1");
  write_metric(worker.events(), 10, cycles, base + 100);
  write_metric(worker.enter(10, "!$omp parallel @a.c:1").events(), 12, cycles, base + 103);
  write_metric(worker.enter(12, "loop").events(), 30, cycles, base + 153);
  write_metric(worker.leave(30, "loop").events(), 40, cycles, base + 160);
  worker.leave(40, "!$omp parallel @a.c:1");

  OTF2_EvtWriter* meter = archive.thread(0, 3, OTF2_LOCATION_TYPE_METRIC, "").events();
  write_metric(meter, 20, power, 90'000);
  write_metric(meter, 120, power, 140'000);
}

}  // namespace perfvault::testing
