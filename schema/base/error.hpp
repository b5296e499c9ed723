#pragma once

#include <stdexcept>

namespace perfvault {

/// A failure to tell the user of, in one sentence: the file, the place, and what to do.
class Error : public std::runtime_error {
 public:
  using std::runtime_error::runtime_error;
};

/// The request itself is wrong, whatever the data.
class UsageError : public Error {
 public:
  using Error::Error;
};

/// A trial lacks the data that an analysis needs. A report leaves that part out.
class NotAvailable : public Error {
 public:
  using Error::Error;
};

/// Stored bytes are not what was written.
class DamagedBlock : public Error {
 public:
  using Error::Error;
};

}  // namespace perfvault
