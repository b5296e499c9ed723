// The part of a run that an analysis looks at. A trial carries its focus in `TrialInfo::focus`, and TrialView
// applies it to every value that it gives. See docs/reference/focus.md.
#pragma once

#include <map>

#include "schema/model.hpp"

namespace perfvault {

struct FocusRequest {
  std::optional<std::string> within;  // a region or a calling context, as typed
  std::optional<double> from_s;       // from the start of the trace
  std::optional<double> to_s;
  bool samples = false;  // TAU's samples, in place of its timers

  bool has_window() const { return from_s || to_s; }
  bool empty() const { return !within && !has_window() && !samples; }
  /// "samples within solve", "from 2 s to 3 s", or nothing.
  std::string phrase() const;
};

/// What the trials of one call share. For one thread at a time.
class Focus {
 public:
  explicit Focus(FocusRequest request) : request_(std::move(request)) {}
  const FocusRequest& request() const { return request_; }

  /// A region that no store holds. It gets a negative id, which is the same for its name in every trial.
  const Event& add_region(Event region);
  const Event& region(std::int64_t id) const { return regions_.at(id); }

 private:
  FocusRequest request_;
  std::map<std::string, std::int64_t> ids_;
  std::map<std::int64_t, Event> regions_;
};

/// Whether a focus made the event, so that its id means nothing to the user or the store.
inline bool is_derived(const Event& event) { return event.id <= 0; }

}  // namespace perfvault
