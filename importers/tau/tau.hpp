// TAU's profiles, in the three forms that TAU writes. docs/reference/formats/tau.md describes them.
#pragma once

#include <functional>

#include "importers/importer.hpp"

namespace perfvault::tau {

extern const Importer ppk_importer;
extern const Importer text_importer;
extern const Importer xml_importer;

/// Writes a trial as a gzipped PPK file, and returns notes on what the format could not hold.
/// Throws Error if the trial has no per-thread values.
std::vector<Note> write_ppk(const Trial& trial, const std::string& path);

/// The same bytes before they are gzipped, a piece at a time.
std::vector<Note> pack_ppk(const Trial& trial, const std::function<void(std::string_view)>& write);

}  // namespace perfvault::tau
