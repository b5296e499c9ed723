// The names that a timeline gives to time.
#pragma once

#include "engine/timeline/trace_scope.hpp"

namespace perfvault {

/// A class is time that goes by one name: an activity's, that of `no_event`, or a region's, in that order.
class TimeClasses {
 public:
  static constexpr std::uint32_t outside = UINT32_MAX;

  /// The scope must outlive it.
  TimeClasses(const TraceScope& scope, std::optional<std::size_t> depth, Colouring colouring);

  std::size_t size() const { return activity_count + by_slot_.size(); }
  /// Each event's class, or `outside` if it is not in the focus.
  const std::vector<std::uint32_t>& by_slot() const { return by_slot_; }
  /// That of a region, or of `no_event`.
  static std::uint32_t of_region(EventIndex region) {
    return static_cast<std::uint32_t>(activity_count + slot(region));
  }

  /// The classes that have time: regions, the longest first, and then activities.
  static std::vector<std::uint32_t> in_order(std::span<const double> time_by_class);
  /// A key for each, whose share is left 0.
  std::vector<TimelinePicture::Key> keys(std::span<const std::uint32_t> classes) const;

  /// A picture's keys, and each class's position among them or `TimelinePicture::untraced`.
  struct Legend {
    std::vector<TimelinePicture::Key> keys;
    std::vector<std::uint8_t> key_of;
  };
  /// Beyond `most_named` regions, the lesser ones share the last of that many keys.
  Legend legend(std::span<const double> share_by_class, std::size_t most_named) const;

 private:
  const std::vector<Event>& events_;
  std::vector<std::uint32_t> by_slot_;
};

}  // namespace perfvault
