// A store of simulated runs of one rank, filled one run at a time.
#pragma once

#include <fmt/core.h>
#include <gmock/gmock.h>

#include "schema/base/dates.hpp"
#include "tests/regression/machine_noise.hpp"
#include "tests/support/flat_trials.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {

using ::testing::AllOf;
using ::testing::ElementsAre;
using ::testing::HasSubstr;
using ::testing::Not;

class DesignedRuns : public ::testing::Test, public Vault {
 protected:
  /// As app/EXPERIMENT/nID, a day after the one before.
  void add(const std::string& experiment, Trial trial, const Tags& tags = {}) {
    PackedTrial packed = labelled(std::move(trial), fmt::format("app/{}/n{}", experiment, ++count_), tags);
    packed.info.started_at = iso_date(1'735'689'600'000'000 + count_ * 86'400'000'000);
    add_trial(store_, std::move(packed));
  }
  /// A run of the one region `solve`.
  void add(const std::string& experiment, double seconds, const Tags& tags = {}, const Tags& metadata = {}) {
    Trial trial = flat_trial({{"solve", {seconds}}});
    for (const auto& [key, value] : metadata) trial.metadata.push_back({key, value});
    add(experiment, std::move(trial), tags);
  }
  /// With normal noise of 0.5%.
  void repeat(int runs, const std::string& experiment, double seconds, const Tags& tags = {},
              const Tags& metadata = {}) {
    for (int run = 0; run < runs; ++run) add(experiment, seconds * dice_.jitter(0.005), tags, metadata);
  }

  std::vector<std::string> texts(const std::string& key, const std::vector<std::string>& arguments) const {
    std::vector<std::string> found;
    for (const Row& row : rows(*this, arguments)) found.push_back(row.is_null(key) ? "" : row.text(key));
    return found;
  }
  /// All that a command prints.
  std::string said(const std::vector<std::string>& arguments) const {
    const Outcome outcome = run(arguments);
    return outcome.out + outcome.err;
  }
  std::string chart_words(std::vector<std::string> arguments) const {
    arguments.insert(arguments.end(), {"--chart", path("chart.svg")});
    output(arguments);
    const std::string svg = read_file(path("chart.svg"));
    return svg.substr(0, svg.find("</desc>"));
  }
  Dice& dice() { return dice_; }

 private:
  Store store_{{store()}, Access::create};
  Dice dice_{1};
  std::int64_t count_ = 0;
};

}  // namespace perfvault::testing
