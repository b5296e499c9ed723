// `perfvault --python`: how the package in python/ calls the program. It is private to the two, and its
// number rises whenever either could no longer understand the other's older release.
//
// The store and the files to write are options, as for any command. The request is one JSON object on
// standard input. The reply is a JSON object a line, each with one key: fields, columns, note, error and so
// on.
#pragma once

#include <string>
#include <vector>

namespace perfvault {

inline constexpr int python_protocol = 1;

/// `words` are the options. Gives the exit status.
int answer_python(const std::vector<std::string>& words);

}  // namespace perfvault
