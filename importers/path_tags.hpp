#pragma once

#include <map>
#include <string>

namespace perfvault {

/// The settings that a path's names spell, as in "compiler=gcc/lulesh.p27.size30.r1". A deeper name wins.
std::map<std::string, std::string> tags_in_path(const std::string& path);

}  // namespace perfvault
