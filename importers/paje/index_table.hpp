#pragma once

#include <cstdint>
#include <cstring>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

namespace perfvault::paje {

/// Indexes by a number or a name. A line needs five of them, and std::unordered_map is several times slower.
class IndexTable {
 public:
  /// Null if there is none. It is valid until the next `set`.
  const std::uint32_t* find(std::uint64_t number) const { return find(Key{number, number_mark}); }
  const std::uint32_t* find(std::string_view name) const {
    return name.size() <= short_name ? find(key_of(name)) : find_long(name);
  }

  void set(std::uint64_t number, std::uint32_t index) { set(Key{number, number_mark}, index); }
  void set(std::string_view name, std::uint32_t index);

 private:
  static constexpr std::size_t short_name = 8;
  static constexpr std::uint32_t number_mark = short_name + 2;

  struct Key {
    std::uint64_t bits = 0;
    std::uint32_t mark = 0;  // a name's size plus 1, `number_mark`, or 0 in a free slot
  };
  struct Slot {
    Key key;
    std::uint32_t index = 0;
  };
  struct TextHash : std::hash<std::string_view> {
    using is_transparent = void;
  };

  /// Every byte of the name is among the bits; in a shorter name, some are there twice.
  static Key key_of(std::string_view name) {
    const auto size = static_cast<std::uint32_t>(name.size());
    const auto byte = [&](std::size_t at) -> std::uint32_t { return static_cast<unsigned char>(name[at]); };
    std::uint32_t front = 0, back = 0;
    if (size >= 4) {
      std::memcpy(&front, name.data(), 4);
      std::memcpy(&back, name.data() + size - 4, 4);
    } else if (size > 0) {
      front = byte(0) | byte(size / 2) << 8U | byte(size - 1) << 16U;
    }
    return {std::uint64_t{back} << 32U | front, size + 1};
  }

  /// The key's slot, or the free one where it belongs.
  std::size_t place_of(Key key) const {
    for (std::size_t at = key.bits * 0x9E3779B97F4A7C15 >> shift_;; at = (at + 1) & (slots_.size() - 1)) {
      const Key& held = slots_[at].key;
      if ((held.bits == key.bits && held.mark == key.mark) || held.mark == 0) return at;
    }
  }

  const std::uint32_t* find(Key key) const {
    if (slots_.empty()) return nullptr;
    const Slot& slot = slots_[place_of(key)];
    return slot.key.mark != 0 ? &slot.index : nullptr;
  }
  const std::uint32_t* find_long(std::string_view name) const;
  void set(Key key, std::uint32_t index);

  std::vector<Slot> slots_;  // a power of 2, and at most a quarter of them taken
  int shift_ = 0;            // leaves as many of a hash's bits as number the slots
  std::size_t taken_ = 0;
  std::unordered_map<std::string, std::uint32_t, TextHash, std::equal_to<>> long_names_;
};

}  // namespace perfvault::paje
