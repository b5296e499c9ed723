// PAPI's output is JSON but for one thing: it writes region names as they are, without escapes. A JSON
// library would refuse a name with a quotation mark, and misread one with a backslash.
#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace perfvault::papi {

/// Reads values in the order they stand. Throws Error with the line's number.
class Scanner {
 public:
  explicit Scanner(std::string_view text) : text_(text) {}

  bool at_end();
  bool next_is(char sign);
  std::size_t line() const;
  [[noreturn]] void fail(std::string_view problem) const;

  /// Calls `read_value(key)` for each member; it must read or skip the value.
  template <class Read>
  void object(Read read_value) {
    list('{', '}', [&] {
      std::string decoded;
      read_value(key(decoded));
    });
  }
  template <class Read>
  void array(Read read_value) {
    list('[', ']', read_value);
  }

  /// A string's text, or a bare number's.
  std::string scalar();
  double number();
  void skip_value();

  /// The value of "name" in layout 7.
  std::string region_name();
  /// Reads `{"name":` in layout 6, and after the record `close_named_region` reads its `}`.
  std::string open_named_region();
  void close_named_region() { expect('}'); }

 private:
  template <class Read>
  void list(char open, char close, Read read_item) {
    expect(open);
    if (take(close)) return;
    do {
      read_item();
    } while (take(','));
    expect(close);
  }

  bool take(char sign);
  void expect(char sign);
  std::string_view token(std::string& decoded);
  std::string_view key(std::string& decoded);
  std::optional<std::string> unescaped_name(std::string_view after, std::string_view next_key);

  std::string_view text_;
  std::size_t position_ = 0;
};

}  // namespace perfvault::papi
