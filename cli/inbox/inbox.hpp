// A folder in which jobs leave trials with no lock. Each file is a small store, and gets its name only once
// it is whole and on the disk. See docs/reference/inbox.md.
#pragma once

#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cli/common/command.hpp"
#include "schema/store/trial_writer.hpp"

namespace perfvault {

/// --inbox
Options inbox_option();

class Inbox {
 public:
  /// The one that --inbox names, if any. Makes the folder, and throws unless files can be left in it.
  static std::optional<Inbox> of(const Arguments& arguments);
  explicit Inbox(std::string folder) : folder_(std::move(folder)) {}

  const std::string& folder() const { return folder_; }

  /// Leaves them all in one file, or none.
  std::vector<Stored> add(std::span<PackedTrial> trials) const;

  struct Contents {
    std::vector<std::string> waiting;       // paths, in the order in which they came
    std::vector<std::string> abandoned;     // unfinished, and unchanged for a day
    std::vector<std::string> other_stores;  // by their names
    std::size_t set_aside = 0;
  };
  Contents contents() const;

  /// Whether a waiting file has the checksum that its name states. Throws Error if it cannot be read.
  static bool is_intact(const std::string& path);
  /// Renames a waiting file so that it waits no more, and gives the new path.
  static std::string set_aside(const std::string& path);
  /// How to open a file of an inbox.
  static StoreOptions options_for(const std::string& path);

 private:
  std::string folder_;
};

}  // namespace perfvault
