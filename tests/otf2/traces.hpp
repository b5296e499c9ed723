#pragma once

#include "tests/readers/inputs.hpp"
#include "tests/support/otf2_writer.hpp"
#include "tests/support/stored_rows.hpp"

namespace perfvault::testing {

class TraceImports : public Imports {
 public:
  /// Writes an archive into the folder "run", and imports it.
  StoredTimedRows import_archive(std::uint32_t ranks, const std::function<void(Otf2Writer&)>& write,
                                 const Otf2Settings& settings = {}) const {
    {
      Otf2Writer archive(path("run"), ranks, settings);
      write(archive);
    }
    import("run");
    return StoredTimedRows(*this);
  }

  std::string notes() const { return text("coalesce(group_concat(message, char(10)), '')", "import_note"); }

  /// By rank; empty if no clock was shifted.
  std::vector<double> shifts_s() const {
    std::vector<double> shifts;
    Store({store()}, Access::read).read([&](StoreReader& reader) {
      const TrialInfo trial = reader.trials().at(0);
      const std::vector<Thread> threads = reader.threads(trial);
      for (const Metadata& item : reader.metadata(trial)) {
        if (item.key != "clock_shift_s") continue;
        shifts.resize(static_cast<std::size_t>(trial.ranks.value_or(0)));
        shifts.at(static_cast<std::size_t>(threads.at(item.thread).rank)) = std::stod(item.value);
      }
    });
    return shifts;
  }
};

}  // namespace perfvault::testing
