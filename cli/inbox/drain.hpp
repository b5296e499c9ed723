#pragma once

#include "cli/inbox/inbox.hpp"

namespace perfvault {

/// Stores the trials that wait in an inbox, as imports in that order would, and removes their files. False if
/// a file was left or set aside.
///
/// A file goes only after its trials are committed, and a store skips content that it has. So a drain needs
/// no lock on the inbox: after a kill, or beside another drain, the worst is that a file is read twice.
bool drain(const Inbox& inbox, const StoreOptions& target, SameContent policy);

}  // namespace perfvault
