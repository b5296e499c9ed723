#pragma once

#include "schema/base/error.hpp"

namespace perfvault {

/// A selection matches nothing.
class NoSuchTrial : public Error {
 public:
  using Error::Error;
};

}  // namespace perfvault
