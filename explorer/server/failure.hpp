// What a client is told when a request fails.
#pragma once

#include <exception>
#include <string>

#include "explorer/server/message.hpp"
#include "schema/base/error.hpp"

namespace perfvault {

/// A failure that has a status of its own.
class HttpError : public Error {
 public:
  HttpError(unsigned http_status, const char* kind_word, const std::string& message)
      : Error(message), status(http_status), kind(kind_word) {}
  unsigned status;
  const char* kind;  // public, and never renamed
};

Reply error_reply(const HttpError& error);
Reply error_reply(const std::exception_ptr& failure);
/// {"error": ..., "kind": ...}
inline std::string error_json(const std::exception_ptr& failure) { return error_reply(failure).body; }

}  // namespace perfvault
