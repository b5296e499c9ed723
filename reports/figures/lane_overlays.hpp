#pragma once

#include "engine/timeline/timeline.hpp"
#include "reports/chart/axis.hpp"
#include "reports/chart/legend.hpp"

namespace perfvault {

/// The messages and the critical path, over a timeline's lanes.
class LaneOverlays {
 public:
  explicit LaneOverlays(const Timeline& timeline);

  void add_to(std::vector<LegendEntry>& legend) const;
  void draw(Canvas& canvas, const Ruler& time, const Rect& lanes) const;

 private:
  std::vector<Timeline::Arrow> messages_, path_;
  double lanes_;
};

}  // namespace perfvault
