#include "importers/paje/index_table.hpp"

#include <algorithm>
#include <bit>
#include <utility>

namespace perfvault::paje {

void IndexTable::set(std::string_view name, std::uint32_t index) {
  if (name.size() <= short_name) return set(key_of(name), index);
  long_names_[std::string(name)] = index;
}

const std::uint32_t* IndexTable::find_long(std::string_view name) const {
  const auto found = long_names_.find(name);
  return found == long_names_.end() ? nullptr : &found->second;
}

void IndexTable::set(Key key, std::uint32_t index) {
  if (4 * (taken_ + 1) > slots_.size()) {
    const std::size_t size = std::max<std::size_t>(4, 2 * slots_.size());
    shift_ = 64 - std::countr_zero(size);
    for (const Slot& old : std::exchange(slots_, std::vector<Slot>(size))) {
      if (old.key.mark != 0) slots_[place_of(old.key)] = old;
    }
  }
  Slot& slot = slots_[place_of(key)];
  if (slot.key.mark == 0) ++taken_;
  slot = {key, index};
}

}  // namespace perfvault::paje
