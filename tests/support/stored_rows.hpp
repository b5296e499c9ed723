// The links, collectives and device intervals of the trial that was imported last.
#pragma once

#include <fmt/core.h>

#include "schema/store/store.hpp"
#include "schema/trace/timed_blocks.hpp"
#include "tests/support/support.hpp"

namespace perfvault::testing {

struct StoredTimedRows {
  explicit StoredTimedRows(const Vault& vault) {
    Store({vault.store()}, Access::read).read([&](StoreReader& reader) {
      const TrialInfo trial = reader.trials("id = (select max(id) from trial)").at(0);
      threads = reader.threads(trial);
      events = reader.events(trial);
      communicators = read_communicators(reader, trial);
      scan_timed<Link>(reader, trial, {}, [&](const Link& row) { links.push_back(row); });
      scan_timed<Collective>(reader, trial, {}, [&](const Collective& row) { collectives.push_back(row); });
      scan_timed<DeviceInterval>(reader, trial, {},
                                 [&](const DeviceInterval& row) { device_work.push_back(row); });
    });
  }

  /// "1 MPI_Irecv@3..MPI_Wait@9": the thread, its posting and its completion, in units of `unit_ns`.
  std::string describe(const Participation& part, std::int64_t unit_ns = 1) const {
    const auto moment = [&](EventIndex call, std::int64_t time_ns) {
      if (time_ns == no_time) return std::string("?");
      return fmt::format("{}@{}", call == no_event ? "" : named(events, call).name, time_ns / unit_ns);
    };
    return fmt::format("{} {}..{}", static_cast<std::int32_t>(part.thread),
                       moment(part.posted_in, part.posted_ns), moment(part.completed_in, part.completed_ns));
  }

  std::vector<std::string> messages(std::int64_t unit_ns = 1) const {
    std::vector<std::string> lines;
    lines.reserve(links.size());
    for (const Link& link : links)
      lines.push_back(
          fmt::format("{} > {}, {} B", describe(link.from, unit_ns), describe(link.to, unit_ns), link.bytes));
    return lines;
  }

  std::vector<Thread> threads;
  std::vector<Event> events;
  std::vector<Communicator> communicators;
  std::vector<Link> links;
  std::vector<Collective> collectives;
  std::vector<DeviceInterval> device_work;
};

}  // namespace perfvault::testing
