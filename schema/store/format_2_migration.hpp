#pragma once

#include "schema/store/store_reader.hpp"

namespace perfvault {

/// The code of the migration from format 1. What fails its old checksum gets a new one that fails too, so
/// that damage neither stops the migration nor passes for sound after it.
void write_format_2_checksums(StoreReader& reader);

}  // namespace perfvault
