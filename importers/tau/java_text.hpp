// Java's modified UTF-8, in which PPK files hold text: NUL is C0 80, and a character past U+FFFF is two
// surrogates.
#pragma once

#include <string>
#include <string_view>

namespace perfvault::tau {

inline constexpr std::size_t longest_java_text = 65535;

/// Bytes that are neither form stay as they are.
std::string from_java_text(std::string_view bytes);
std::string to_java_text(std::string_view utf8);

}  // namespace perfvault::tau
