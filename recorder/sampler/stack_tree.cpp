#include "recorder/sampler/stack_tree.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/auxv.h>
#include <sys/syscall.h>
#include <unistd.h>

#include <utility>

#include "schema/base/text.hpp"

namespace perfvault::recorder {
namespace {

constexpr std::size_t deepest_stack = 1024;
/// Only a varied recursion gets here. Later paths keep their innermost function alone.
constexpr std::size_t most_paths = 200'000;

/// The kernel maps the same clock functions into every process, so this one's copy serves.
int vdso_descriptor(std::size_t size) {
  const auto descriptor = static_cast<int>(syscall(SYS_memfd_create, "vdso", 0));
  const auto* image = reinterpret_cast<const char*>(getauxval(AT_SYSINFO_EHDR));
  if (descriptor < 0 || write(descriptor, image, size) > 0) return descriptor;
  close(descriptor);
  return -1;
}

int open_mapped_file(pid_t process, const StackTree::Mapping& mapping) {
  if (mapping.path == "[vdso]") return vdso_descriptor(mapping.size);
  if (mapping.inode == 0) return -1;  // code that was made at run time
  // A process in a container has files of its own. Its root is gone when it has ended.
  const int descriptor = open(fmt::format("/proc/{}/root{}", process, mapping.path).c_str(), O_RDONLY);
  return descriptor >= 0 ? descriptor : open(mapping.path.c_str(), O_RDONLY);
}

/// Their debug information is large and often packed, and every rank would read it.
bool is_system_library(std::string_view path) {
  return path.starts_with("/usr/lib") || path.starts_with("/lib");
}

}  // namespace

void StackTree::map(pid_t process, Mapping mapping) {
  Mappings& mappings = processes_[process];
  const std::uint64_t end = mapping.start + mapping.size;
  auto old = mappings.lower_bound(mapping.start);
  if (old != mappings.begin()) --old;
  // What the new mapping leaves of older ones stays.
  while (old != mappings.end() && old->first < end) {
    Mapping& part = old->second;
    if (const std::uint64_t old_end = part.start + part.size; old_end > end) {
      mappings[end] = {end,        old_end - end, part.file_offset + (end - part.start),
                       part.inode, part.path,     part.module};
    }
    part.size = std::min(part.size, mapping.start - std::min(mapping.start, part.start));
    old = part.size == 0 ? mappings.erase(old) : std::next(old);
  }
  const std::uint64_t start = mapping.start;
  mappings[start] = std::move(mapping);
}

StackTree::Place StackTree::place_of(pid_t process, std::uint64_t address) {
  Mappings& mappings = processes_[process];
  const auto after = mappings.upper_bound(address);
  if (after == mappings.begin()) return {};
  Mapping& mapping = std::prev(after)->second;
  if (address - mapping.start >= mapping.size) return {};
  if (mapping.module == nullptr) {
    const std::pair key(mapping.path, mapping.inode);
    auto entry = modules_.find(key);
    if (entry == modules_.end())
      entry = modules_.try_emplace(key, mapping.path, open_mapped_file(process, mapping)).first;
    mapping.module = &entry->second;
  }
  return {mapping.module, address - mapping.start + mapping.file_offset};
}

std::size_t StackTree::function_of(const Module* module, const Module::Symbol* symbol) {
  const auto [entry, is_new] = function_indexes_.try_emplace({module, symbol}, functions_.size());
  if (is_new)
    functions_.push_back({symbol != nullptr ? symbol->name : "", module != nullptr ? module->path() : ""});
  return entry->second;
}

StackTree::Node StackTree::child(Node parent, std::size_t function) {
  const auto [entry, is_new] = children_.try_emplace(static_cast<std::uint64_t>(parent) << 32 | function,
                                                     static_cast<Node>(nodes_.size()));
  if (is_new) nodes_.push_back({parent, function});
  return entry->second;
}

StackTree::Node StackTree::labelled(Node parent, std::string_view label) {
  const auto [entry, is_new] = labels_.try_emplace(label, functions_.size());
  if (is_new) functions_.push_back({std::string(label)});
  return child(parent, entry->second);
}

StackTree::Node StackTree::path_of(pid_t process, registers::Values values, std::span<const char> stack) {
  const StackCopy copy{values[registers::stack_pointer], stack};
  frames_.clear();
  Unwound step = Unwound::interrupted;
  Module* callee_module = nullptr;
  const Module::Symbol* callee = nullptr;
  while ((step == Unwound::caller || step == Unwound::interrupted) && frames_.size() < deepest_stack) {
    // A return address may be the first of the next function.
    const auto [module, file_offset] =
        place_of(process, values[registers::program_counter] - (step == Unwound::caller ? 1 : 0));
    const bool has_called = std::exchange(step, Unwound::failed) == Unwound::caller;
    if (module == nullptr) break;
    // A library's function that ends in a jump, as GOMP_barrier and MPI_Finalize do, leaves no frame.
    if (has_called && module != callee_module) {
      const std::string_view name = module->import_called_before(file_offset + 1);
      if (const Module::Symbol* entry = name.empty() ? nullptr : callee_module->exported(name, callee))
        frames_.push_back(function_of(callee_module, entry));
    }
    const std::optional<std::uint64_t> address = module->address_at(file_offset);
    callee_module = module;
    callee = address ? module->symbol_at(*address) : nullptr;
    frames_.push_back(function_of(module, callee));
    if (!address) break;
    if (Dwarf_Frame* frame = module->frame_at(*address)) {
      step = unwind_frame(frame, copy, values);
    } else if (module->is_at_entry(*address)) {
      step = Unwound::outermost;
    }
  }
  if (frames_.empty()) frames_.push_back(function_of(nullptr, nullptr));

  Node path = step == Unwound::outermost ? top : labelled(top, sampled::truncated_region);
  for (auto function = frames_.rbegin(); function != frames_.rend(); ++function) {
    if (nodes_.size() >= most_paths &&
        !children_.contains(static_cast<std::uint64_t>(path) << 32 | *function))
      return child(labelled(top, sampled::truncated_region), frames_.front());
    path = child(path, *function);
  }
  return path;
}

bool StackTree::follows_system_call(pid_t process, std::uint64_t address) {
  const Place place = place_of(process, address);
  return place.module != nullptr && place.module->follows_system_call(place.file_offset);
}

void StackTree::find_sources() {
  std::map<const Module*, std::map<std::uint64_t, sampled::Function*>> wanted;
  for (const auto& [key, index] : function_indexes_) {
    const auto& [module, symbol] = key;
    if (symbol != nullptr && !is_system_library(module->path()))
      wanted[module][symbol->start] = &functions_[index];
  }
  for (const auto& [module, functions] : wanted) module->find_sources(functions);
}

}  // namespace perfvault::recorder
