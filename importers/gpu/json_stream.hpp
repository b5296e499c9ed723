// Walks JSON of any size in little memory. Numbers keep their digits, since a double would lose nanoseconds.
#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "importers/common/input.hpp"

namespace perfvault::gpu {

/// The numbers and strings within one value. They last as long as the visit.
struct JsonRecord {
  struct Field {
    std::string_view parent;  // the key of the object that holds it; empty at the top
    std::string_view key;     // for an array's element, the array's
    std::string_view text;
  };
  std::vector<Field> fields;

  /// Empty if there is none.
  std::string_view text(std::string_view parent, std::string_view key) const {
    for (const Field& field : fields) {
      if (field.key == key && field.parent == parent) return field.text;
    }
    return {};
  }
  std::string_view text(std::string_view key) const { return text({}, key); }
  std::optional<std::int64_t> integer(std::string_view parent, std::string_view key) const;
  std::optional<std::int64_t> integer(std::string_view key) const { return integer({}, key); }
};

/// How far into a value its record reaches.
struct JsonReach {
  int levels = 1;
  bool arrays = false;
};

/// Each of the readers takes the next value, and throws Error with the place if it is damaged or cut off.
class JsonStream {
 public:
  using Visit = std::function<void(const JsonRecord&)>;

  JsonStream(const std::string& path, Progress* progress);
  ~JsonStream();

  /// The first character of the next value; nothing at the end of the file.
  std::optional<char> peek();
  /// The functions must take each member's value, or each element.
  void read_object(const std::function<void(const std::string& key)>& member);
  void read_array(const std::function<void()>& element);
  void skip();
  void read_record(JsonReach reach, const Visit& visit);
  std::string read_scalar();
  /// An array. With `may_stay_open`, the file may end after any element, and the result says if it did.
  bool read_records(JsonReach reach, const Visit& visit, bool may_stay_open = false);
  /// Expects the end of the file, and returns the hash of its content.
  std::string finish();

 private:
  struct Parser;

  bool refill();
  void expect(char wanted);
  bool take(char wanted);
  /// Moves past a value, and appends its text to `copy` if there is one.
  void scan(std::string* copy);
  [[noreturn]] void fail(std::string_view expected);

  InputStream input_;
  std::string piece_;
  std::size_t at_ = 0;
  std::uint64_t bytes_before_ = 0;
  std::unique_ptr<Parser> parser_;
};

/// The number or string after the first `"key":` in a file's first bytes; empty if there is none.
std::string_view value_in_prefix(std::string_view prefix, std::string_view key);

}  // namespace perfvault::gpu
