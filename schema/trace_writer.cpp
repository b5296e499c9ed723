#include "schema/trace_writer.hpp"

#include <algorithm>

#include "schema/error.hpp"

namespace perfvault {

struct TraceWriter::State {
  BlockSpool* spool;
  ThreadIndex thread;
};

TraceWriter::TraceWriter(BlockSpool& spool, ThreadIndex thread) : state_(new State{&spool, thread}) {}
TraceWriter::TraceWriter(TraceWriter&&) noexcept = default;
TraceWriter& TraceWriter::operator=(TraceWriter&&) noexcept = default;
TraceWriter::~TraceWriter() = default;

void TraceWriter::flush(std::optional<std::int64_t> end_ns) {
  if (end_ns) times_.push_back(*end_ns);
  if (!std::ranges::is_sorted(times_)) throw Error("a thread's trace goes back in time");
  BlockEncoder encoder;
  encoder.add_integers(times_, BlockEncoder::Order::rising);
  encoder.add_indexes(events_);
  state_->spool->add(
      encoder.finish({"trace", state_->thread, 0, times_.front(), times_.back(), std::ssize(events_)}));
  times_.clear();
  events_.clear();
}

void TraceWriter::finish(std::optional<std::int64_t> end_ns) {
  if (!times_.empty()) flush(end_ns);
}

struct GaugeWriter::State {
  BlockSpool* spool;
  std::int64_t gauge;
  GaugeValues held;
};

GaugeWriter::GaugeWriter(BlockSpool& spool, std::size_t gauge)
    : state_(new State{&spool, static_cast<std::int64_t>(gauge), {}}) {}
GaugeWriter::GaugeWriter(GaugeWriter&&) noexcept = default;
GaugeWriter& GaugeWriter::operator=(GaugeWriter&&) noexcept = default;
GaugeWriter::~GaugeWriter() = default;

void GaugeWriter::add(std::int64_t time_ns, double value) {
  GaugeValues& held = state_->held;
  if (!held.times_ns.empty() && time_ns < held.times_ns.back()) throw Error("a gauge goes back in time");
  held.times_ns.push_back(time_ns);
  held.values.push_back(value);
}

void GaugeWriter::finish() {
  const GaugeValues& held = state_->held;
  if (held.values.empty()) return;
  BlockEncoder encoder;
  encoder.add_integers(held.times_ns, BlockEncoder::Order::rising);
  encoder.add_reals(held.values);
  state_->spool->add(encoder.finish(
      {"gauge", state_->gauge, 0, held.times_ns.front(), held.times_ns.back(), std::ssize(held.values)}));
}

TraceRecords read_trace(const BlockSpool& spool, ThreadIndex thread) {
  TraceRecords all;
  spool.for_each([&](const Block& block) {
    if (block.key.kind != "trace" || block.key.owner != thread) return;
    BlockDecoder decoder(block);
    const auto times = decoder.integers();
    const auto events = decoder.indexes();
    all.end_ns = times.size() > events.size() ? std::optional(times.back()) : std::nullopt;
    all.times_ns.insert(all.times_ns.end(), times.begin(), times.begin() + std::ssize(events));
    all.events.insert(all.events.end(), events.begin(), events.end());
  });
  return all;
}

GaugeValues read_gauge(const BlockSpool& spool, std::size_t gauge) {
  GaugeValues all;
  spool.for_each([&](const Block& block) {
    if (block.key.kind != "gauge" || block.key.owner != static_cast<std::int64_t>(gauge)) return;
    BlockDecoder decoder(block);
    all.times_ns = decoder.integers();
    all.values = decoder.reals();
  });
  return all;
}

}  // namespace perfvault
