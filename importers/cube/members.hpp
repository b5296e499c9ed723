// A .cubex is a plain tar. It is walked here and not by libarchive, which refuses the wrong checksums that
// some versions of Score-P write.
#pragma once

#include <functional>
#include <map>
#include <string>
#include <string_view>

namespace perfvault::cube {

/// Contents by name.
using Members = std::map<std::string, std::string_view, std::less<>>;

Members members_of(std::string_view archive);
/// Whether a file's first bytes are a tar's, and its first member is named as Cube's are.
bool starts_like_a_cube(std::string_view prefix);

/// Passes on a gzip or zlib stream's content in pieces. Throws Error if it is damaged or longer than `most`.
void inflate(std::string_view stream, std::uint64_t most, const std::function<void(std::string_view)>& take);

}  // namespace perfvault::cube
