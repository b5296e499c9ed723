// The input is a block's payload. It is compressed and checksummed here, so that mutations reach the
// decoders.
#include <zstd.h>

#include "examples/simulate/simulation.hpp"
#include "schema/store/packed_trial.hpp"
#include "schema/trace/trace_blocks.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/fuzz/harness.hpp"

namespace perfvault::fuzz {
namespace {

constexpr std::size_t threads = 2;
constexpr std::size_t events = 1000;

/// Blocks of every kind, whose keys the mutated payloads borrow.
const std::vector<Block>& samples() {
  static const std::vector<Block> blocks = [] {
    Trial trial = simulation::simulate({.ranks = threads, .counters = false});
    trial.counters.push_back({"message size", {{0, 3, 1, 8, 4, 69}}});
    TraceWriter trace(*trial.blocks, 0);
    GaugeWriter gauge(*trial.blocks, 0);
    for (std::int64_t record = 0; record < 4200; ++record) {
      trace.add(record * 1000 + record % 7, static_cast<EventIndex>(record % 5));
      gauge.add(record * 1000, static_cast<double>(record % 9));
    }
    trace.finish(5'000'000);
    gauge.finish();
    std::vector<Block> all{events_block(trial.events)};
    pack(std::move(trial)).trial.blocks->for_each([&](const Block& block) { all.push_back(block); });
    return all;
  }();
  return blocks;
}

void decode(const Block& block) {
  if (check_trace_block(block, events)) return;
  if (block.key.kind == events_kind) {
    read_event_list(block);
  } else if (block.key.kind == counters_kind) {
    read_counters(block, threads);
  } else if (block.key.kind == thread_totals_kind) {
    read_totals(block);
  } else {
    read_columns(block, threads, [](EventIndex, const Column&) {});
  }
}

}  // namespace

std::vector<std::string> seeds() {
  std::vector<std::string> payloads;
  for (const Block& block : samples()) {
    std::string payload(ZSTD_getFrameContentSize(block.data.data(), block.data.size()), '\0');
    ZSTD_decompress(payload.data(), payload.size(), block.data.data(), block.data.size());
    payloads.push_back(static_cast<char>(payloads.size()) + payload);
  }
  return payloads;
}

void run(std::string_view bytes) {
  if (bytes.empty()) return;
  Block block = samples()[static_cast<unsigned char>(bytes[0]) % samples().size()];
  bytes.remove_prefix(1);
  block.data.resize(ZSTD_compressBound(bytes.size()));
  block.data.resize(ZSTD_compress(block.data.data(), block.data.size(), bytes.data(), bytes.size(), 1));
  block.checksum = checksum(block.key, block.data);
  decode(block);
}

}  // namespace perfvault::fuzz
