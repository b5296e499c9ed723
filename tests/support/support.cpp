#include "tests/support/support.hpp"

#include <fcntl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <csignal>
#include <filesystem>
#include <fstream>
#include <sstream>
#include <stdexcept>
#include <thread>

namespace perfvault::testing {
namespace {

void redirect(int descriptor, const std::string& path, int flags) {
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0644);
  if (file < 0 || dup2(file, descriptor) < 0) _exit(126);
}

std::vector<char*> pointers(std::vector<std::string>& texts) {
  std::vector<char*> list;
  for (auto& text : texts) list.push_back(text.data());
  list.push_back(nullptr);
  return list;
}

std::vector<std::string> environment_with(const std::vector<std::string>& additions) {
  // Each name once: of several, getenv takes the first and bash the last.
  std::vector<std::string> entries;
  const auto add = [&](std::string_view entry) {
    const auto has_its_name = [&](const std::string& other) {
      return other.starts_with(entry.substr(0, entry.find('=') + 1));
    };
    if (std::ranges::none_of(entries, has_its_name)) entries.emplace_back(entry);
  };
  std::for_each(additions.rbegin(), additions.rend(), add);
  for (char** entry = environ; *entry != nullptr; ++entry) add(*entry);
  return entries;
}

double seconds(const timeval& time) {
  return static_cast<double>(time.tv_sec) + static_cast<double>(time.tv_usec) / 1e6;
}

}  // namespace

std::string read_file(const std::string& path) {
  std::ifstream file(path, std::ios::binary);
  if (!file) throw std::runtime_error("cannot read " + path);
  std::ostringstream bytes;
  bytes << file.rdbuf();
  return bytes.str();
}

void write_file(const std::string& path, std::string_view bytes) {
  std::ofstream file(path, std::ios::binary);
  if (!(file << bytes << std::flush)) throw std::runtime_error("cannot write " + path);
}

Scratch::Scratch() : folder_(std::filesystem::temp_directory_path() / "perfvault-test-XXXXXX") {
  if (mkdtemp(folder_.data()) == nullptr) throw std::runtime_error("cannot make " + folder_);
}

Scratch::~Scratch() {
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

std::string Scratch::write(std::string_view name, std::string_view bytes) const {
  std::filesystem::create_directories(std::filesystem::path(path(name)).parent_path());
  write_file(path(name), bytes);
  return path(name);
}

Outcome run(const Launch& launch) {
  const Scratch streams;
  const std::string in = streams.write("in", launch.input);
  const std::string out = launch.output_file.empty() ? streams.write("out", "") : launch.output_file;
  const std::string err = streams.write("err", "");
  auto command = launch.command;
  auto environment = environment_with(launch.environment);
  const auto command_pointers = pointers(command);
  const auto environment_pointers = pointers(environment);

  const auto start = std::chrono::steady_clock::now();
  const pid_t child = fork();
  if (child < 0) throw std::runtime_error("cannot fork");
  if (child == 0) {
    redirect(STDIN_FILENO, in, O_RDONLY);
    redirect(STDOUT_FILENO, out, O_WRONLY | O_CREAT | O_TRUNC);
    redirect(STDERR_FILENO, err, O_WRONLY);
    std::signal(SIGINT, SIG_DFL);  // a shell ignores it in what it starts in the background
    if (!launch.folder.empty() && chdir(launch.folder.c_str()) != 0) _exit(126);
    execvpe(command_pointers[0], command_pointers.data(), environment_pointers.data());
    _exit(127);
  }
  if (launch.signal_after_s) {
    std::this_thread::sleep_for(std::chrono::duration<double>(*launch.signal_after_s));
    kill(child, launch.signal);
  }
  int status = 0;
  rusage usage{};
  wait4(child, &status, 0, &usage);
  const std::chrono::duration<double> wall = std::chrono::steady_clock::now() - start;
  return {.status = WIFSIGNALED(status) ? 128 + WTERMSIG(status) : WEXITSTATUS(status),
          .out = launch.output_file.empty() ? read_file(out) : "",
          .err = read_file(err),
          .wall_s = wall.count(),
          .cpu_s = seconds(usage.ru_utime) + seconds(usage.ru_stime),
          .peak_mib = static_cast<double>(usage.ru_maxrss) / 1024};
}

std::string gzipped(std::string_view bytes) {
  return run({.command = {"gzip", "-n"}, .input = std::string(bytes)}).out;
}

Launch Vault::launch(std::vector<std::string> arguments) const {
  arguments.insert(arguments.begin(), build_path("perfvault"));
  return {.command = std::move(arguments), .environment = {"PERFVAULT_DB=" + store()}, .folder = folder()};
}

Outcome Vault::run(std::vector<std::string> arguments, std::string input) const {
  Launch plan = launch(std::move(arguments));
  plan.input = std::move(input);
  return testing::run(plan);
}

std::string Vault::output(std::vector<std::string> arguments) const {
  const Outcome outcome = run(std::move(arguments));
  if (outcome.status != 0)
    throw std::runtime_error("status " + std::to_string(outcome.status) + ": " + outcome.err);
  return outcome.out;
}

}  // namespace perfvault::testing
