// Turns samples into paths of functions. Its size follows the program's code, and not the length of the run.
#pragma once

#include "importers/sampled/rank_file.hpp"
#include "recorder/sampler/module.hpp"
#include "recorder/sampler/unwind.hpp"

namespace perfvault::recorder {

class StackTree {
 public:
  using Node = std::int64_t;
  static constexpr Node top = -1;  // the parent of the roots

  struct Mapping {
    std::uint64_t start = 0;
    std::uint64_t size = 0;
    std::uint64_t file_offset = 0;
    std::uint64_t inode = 0;
    std::string path;
    Module* module = nullptr;  // opened at its first sample
  };

  void map(pid_t process, Mapping mapping);
  void fork(pid_t parent, pid_t child) { processes_[child] = processes_[parent]; }
  /// At its exec, or its end.
  void forget(pid_t process) { processes_.erase(process); }

  /// The path of a sample. One whose outer frames are lost hangs under <truncated>.
  Node path_of(pid_t process, registers::Values values, std::span<const char> stack);
  /// A child that is no function, such as <kernel>.
  Node labelled(Node parent, std::string_view label);
  bool follows_system_call(pid_t process, std::uint64_t address);

  const std::vector<sampled::StackNode>& nodes() const { return nodes_; }
  const std::vector<sampled::Function>& functions() const { return functions_; }
  /// Gives functions their files and lines. It reads debug information, so it is left to the end.
  void find_sources();

 private:
  using Mappings = std::map<std::uint64_t, Mapping>;  // by start

  struct Place {
    Module* module = nullptr;  // null where nothing is mapped
    std::uint64_t file_offset = 0;
  };

  Place place_of(pid_t process, std::uint64_t address);
  std::size_t function_of(const Module* module, const Module::Symbol* symbol);
  Node child(Node parent, std::size_t function);

  std::unordered_map<pid_t, Mappings> processes_;
  std::map<std::pair<std::string, std::uint64_t>, Module> modules_;  // by path and inode
  std::map<std::pair<const Module*, const Module::Symbol*>, std::size_t> function_indexes_;
  std::map<std::string_view, std::size_t> labels_;
  std::vector<sampled::Function> functions_;
  std::unordered_map<std::uint64_t, Node> children_;  // by parent and function
  std::vector<sampled::StackNode> nodes_;
  std::vector<std::size_t> frames_;  // of the sample at hand, innermost first
};

}  // namespace perfvault::recorder
