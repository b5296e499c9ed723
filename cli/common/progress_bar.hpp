#pragma once

#include <memory>
#include <string>

#include "importers/common/progress.hpp"

namespace perfvault {

/// Shows on a terminal's standard error once the work has taken a while, and is wiped when it ends.
class ProgressBar {
 public:
  explicit ProgressBar(const std::string& label);
  ~ProgressBar();

  Progress progress;

 private:
  struct Painter;
  std::unique_ptr<Painter> painter_;
};

}  // namespace perfvault
