// A colour for each region that does not depend on which others a chart shows.
#pragma once

#include <map>
#include <string>
#include <vector>

#include "reports/chart/palette.hpp"

namespace perfvault {

/// A region's name chooses its colour. Where a costlier region has that one already, it takes the next free.
class RegionColours {
 public:
  /// `order` has the keys of a trial's costliest regions (see `region_order`). The first twelve get the
  /// palette's colours, the next twelve its lighter ones, and the next its darker ones.
  explicit RegionColours(std::vector<std::string> order);

  Colour of(const std::string& key) const;

 private:
  std::map<std::string, Colour> assigned_;
};

}  // namespace perfvault
