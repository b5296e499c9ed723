#pragma once

#include <gmock/gmock.h>

#include <cmath>

#include "tests/support/flat_trials.hpp"
#include "tests/support/message_traces.hpp"
#include "tests/support/rows.hpp"

namespace perfvault::testing {

using Milliseconds = std::map<std::string, std::int64_t>;

/// A store whose trial @1 is the trace.
class TracedVault : public Vault {
 public:
  explicit TracedVault(const MessageTrace& trace) { store_trial(*this, trace.trial(), "app/traced/run"); }

  /// The positive `seconds` of a command's rows, by the texts of these keys.
  Milliseconds milliseconds(const std::vector<std::string>& command,
                            const std::vector<std::string>& keys) const {
    Milliseconds found;
    for (const Row& row : rows(*this, command)) {
      std::string name;
      for (const std::string& key : keys) name += (name.empty() ? "" : " ") + row.text(key);
      if (!row.is_null("seconds") && row.number("seconds") > 0)
        found[name] += std::llround(row.number("seconds") * 1000);
    }
    return found;
  }
  Milliseconds causes() const { return milliseconds({"waits", "@1", "--by", "cause"}, {"thread", "event"}); }
};

}  // namespace perfvault::testing
