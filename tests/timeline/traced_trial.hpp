#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include <utility>

#include "engine/timeline/timeline.hpp"
#include "importers/common/event_catalog.hpp"
#include "schema/store/trial_writer.hpp"
#include "schema/trace/trace_writer.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {

/// Builds a trial of traces, and reads it back from a store.
class TimelineTest : public ::testing::Test {
 protected:
  TraceWriter add_thread(ThreadKind kind = ThreadKind::cpu) {
    const auto rank = static_cast<ThreadIndex>(trial_.threads.size());
    trial_.threads.push_back({.name = fmt::format("rank {}", rank), .rank = rank, .kind = kind});
    return {*trial_.blocks, rank};
  }

  GaugeWriter add_queue() {
    trial_.gauges.push_back(
        {.name = "ready", .owner = "q", .rank = trial_.threads.back().rank, .ready_tasks = true});
    return {*trial_.blocks, trial_.gauges.size() - 1};
  }

  EventIndex frame(std::string_view name, EventIndex parent = no_event) {
    return catalog_.frame(parent, catalog_.region(name));
  }

  template <class Work>
  auto read(Work work, const FocusRequest& focus = {}) {
    if (!info_) {
      write_ready_totals(trial_);
      PackedTrial packed = pack(std::move(trial_));
      packed.info.application = packed.info.experiment = packed.info.name = "t";
      info_ = add_trial(store_, std::move(packed)).info;
    }
    return store_.read([&](StoreReader& reader) {
      TrialView view(reader, with_focus(*info_, focus.empty() ? nullptr : std::make_shared<Focus>(focus)));
      return work(view);
    });
  }

  Timeline drawn(TimelineOptions options = {}, const FocusRequest& focus = {}) {
    options.picture = true;
    return read([&](TrialView& view) { return timeline(view, options); }, focus);
  }

  Scratch scratch_;
  Store store_{{.path = scratch_.path("store.db")}, Access::create};
  Trial trial_{.call_tree = CallTree::complete};
  EventCatalog catalog_{trial_.events};
  std::optional<TrialInfo> info_;
};

/// The names in a row of pixels, with runs of one name as "name xCOUNT".
inline std::vector<std::string> runs_in(const TimelinePicture& picture, std::size_t row) {
  std::vector<std::string> runs;
  const auto* const pixels = picture.pixels.data() + row * picture.columns;
  for (std::size_t column = 1, start = 0; column <= picture.columns; ++column) {
    if (column < picture.columns && pixels[column] == pixels[start]) continue;
    const std::string name =
        pixels[start] == TimelinePicture::untraced ? "blank" : picture.keys[pixels[start]].name;
    runs.push_back(fmt::format("{} x{}", name, column - std::exchange(start, column)));
  }
  return runs;
}

}  // namespace perfvault::testing
