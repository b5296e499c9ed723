#pragma once

#include "explorer/server/message.hpp"

namespace perfvault {

/// The headers that follow the status line, each with its line end. Every reply has the same protections.
std::string reply_headers(const Reply& reply, bool stays_open);

}  // namespace perfvault
