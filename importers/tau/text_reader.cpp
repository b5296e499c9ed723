#include <fmt/core.h>

#include <algorithm>
#include <unordered_set>

#include "importers/common/input.hpp"
#include "importers/tau/tau.hpp"
#include "importers/tau/text_file.hpp"
#include "importers/tau/text_folder.hpp"
#include "schema/base/error.hpp"
#include "schema/base/parallel.hpp"
#include "schema/base/text.hpp"

namespace perfvault::tau {
namespace {

constexpr std::size_t threads_per_batch = 48;
/// Parsed files wait in memory until they are added to the trial, so only this many batches are read at a
/// time.
constexpr std::size_t batches_at_once = 15;

struct ParsedThread {
  std::vector<TextFile> files;  // by metric
  std::string hashes;
  std::string failure;
};

/// Neighbouring threads, which one core reads.
struct Batch {
  std::span<const ThreadFiles> threads;
  TimerTable timers;
  std::vector<ParsedThread> parsed;
};

std::deque<Batch> take_batches(std::span<const ThreadFiles>& rest) {
  std::deque<Batch> batches;
  while (!rest.empty() && batches.size() < batches_at_once) {
    batches.emplace_back().threads = rest.first(std::min(rest.size(), threads_per_batch));
    rest = rest.subspan(batches.back().threads.size());
  }
  return batches;
}

void read_batch(const std::string& folder, Batch& batch) {
  for (const ThreadFiles& thread : batch.threads) {
    ParsedThread& parsed = batch.parsed.emplace_back();
    for (const std::string& name : thread.names) {
      try {
        const FileBytes file(folder + "/" + name);
        parsed.files.push_back(parse_text_file(file.bytes(), batch.timers));
        parsed.hashes += hash_bytes(file.bytes());
      } catch (const Error& error) {
        parsed.failure = fmt::format("{}: {}", name, error.what());
        break;
      }
    }
  }
}

class TextReader {
 public:
  explicit TextReader(TextFolder folder) : folder_(std::move(folder)) { builder_.share_metadata(); }

  Trial read(const ImportOptions& options) {
    Progress* const progress = options.progress;
    // Asking each file for its size would double the round trips to a network file system.
    constexpr std::uint64_t usual_file_size = 32U << 10;
    const std::uint64_t thread_size = usual_file_size * folder_.threads.front().names.size();
    if (progress != nullptr) progress->total += thread_size * folder_.threads.size();

    // One core adds the batches that were read last, while the others read the next ones.
    std::span<const ThreadFiles> rest = folder_.threads;
    for (std::deque<Batch> ready; !rest.empty() || !ready.empty();) {
      std::deque<Batch> batches = take_batches(rest);
      parallel_for(1 + batches.size(), [&](std::size_t task) {
        if (task == 0) {
          for (; !ready.empty(); ready.pop_front()) add_batch(ready.front());
          return;
        }
        read_batch(folder_.folder, batches[task - 1]);
        if (progress != nullptr) progress->done += thread_size * batches[task - 1].threads.size();
      });
      ready = std::move(batches);
    }
    if (!first_failure_.empty()) fail();
    add_notes();
    return builder_.finish(hash_bytes(hashes_), options);
  }

 private:
  struct RepeatedNote {
    Severity severity = Severity::info;
    std::string first_file;
    std::size_t files = 0;
  };

  void add_batch(const Batch& batch) {
    std::vector<EventIndex> events;
    for (const TimerTable::Timer& timer : batch.timers.timers()) events.push_back(event_of(timer));
    for (std::size_t i = 0; i < batch.threads.size(); ++i) {
      const std::int64_t rank = batch.threads[i].id.node;
      if (batch.parsed[i].failure.empty()) {
        add_thread(batch.threads[i], batch.parsed[i], events);
      } else if (failed_ranks_.empty() || failed_ranks_.back() != rank) {
        if (failed_ranks_.empty()) first_failure_ = batch.parsed[i].failure;
        failed_ranks_.push_back(rank);
      }
    }
  }

  EventIndex event_of(const TimerTable::Timer& timer) {
    const std::uint32_t index = timers_.add(timer.name, timer.groups);
    if (index == events_.size()) events_.push_back(builder_.timer(timer.name, timer.groups));
    return events_[index];
  }

  void add_thread(const ThreadFiles& source, const ParsedThread& parsed,
                  const std::vector<EventIndex>& events) {
    const ThreadIndex thread = builder_.thread(source.id);
    hashes_ += dotted(source.id) + " " + parsed.hashes;
    for (MetricIndex metric = 0; metric < parsed.files.size(); ++metric) {
      const TextFile& file = parsed.files[metric];
      if (builder_.metric(file.metric) != metric) {
        throw Error(fmt::format(
            "{} measures {}, which does not fit the files beside it; move away those of other runs",
            source.names[metric], valid_utf8(file.metric)));
      }
      for (const TextFile::Row& row : file.rows) {
        builder_.add_value(thread, events[row.timer], metric, row.exclusive, row.inclusive);
      }
      for (const Note& note : file.notes) {
        ++notes_.try_emplace(note.message, RepeatedNote{note.severity, source.names[metric]})
              .first->second.files;
      }
      if (!same_calls(file, parsed.files.front())) {
        const RepeatedNote note{Severity::warning, source.names[metric]};
        ++notes_.try_emplace("its calls differ from the first metric's, so it may be from another run", note)
              .first->second.files;
      }
    }
    // Every metric's file repeats the calls, but not always the user events and the metadata.
    for (const TextFile::Row& row : parsed.files.front().rows)
      builder_.add_calls(thread, events[row.timer], row.calls, row.subroutines);
    const auto counters_in = [](const TextFile& file) { return file.counters.size(); };
    for (auto [name, cell] : std::ranges::max_element(parsed.files, {}, counters_in)->counters) {
      cell.thread = thread;
      builder_.add_counter_cell(builder_.counter(name), cell);
    }
    add_metadata(parsed.files, thread);
  }

  /// Each key from the first file that has it.
  void add_metadata(const std::vector<TextFile>& files, ThreadIndex thread) {
    const std::vector<Metadata>& first = files.front().metadata;
    for (const Metadata& item : first) builder_.add_metadata({item.key, item.value, thread});
    std::unordered_set<std::string_view> known;
    for (const TextFile& file : std::span(files).subspan(1)) {
      if (std::ranges::equal(file.metadata, first, {}, &Metadata::key, &Metadata::key)) continue;
      for (const Metadata& item : first) known.insert(item.key);
      for (const Metadata& item : file.metadata) {
        if (known.insert(item.key).second) builder_.add_metadata({item.key, item.value, thread});
      }
    }
  }

  static bool same_calls(const TextFile& file, const TextFile& first) {
    const auto calls = [](const TextFile& one) {
      double sum = 0;
      for (const TextFile::Row& row : one.rows) sum += row.calls;
      return sum;
    };
    return &file == &first || calls(file) == calls(first);
  }

  void add_notes() {
    for (Note& note : folder_.notes) builder_.add_note(note.severity, std::move(note.message));
    for (const auto& [message, note] : notes_) {
      const std::string others = note.files > 1 ? " and " + counted(note.files - 1, "other file") : "";
      builder_.add_note(note.severity, fmt::format("{}{}: {}", valid_utf8(note.first_file), others, message));
    }
  }

  [[noreturn]] void fail() const {
    if (folder_.threads.size() == 1) throw Error(first_failure_ + "; copy the file again");
    throw Error(fmt::format("{}; copy the files of rank{} {} again, or remove them to import the rest",
                            first_failure_, failed_ranks_.size() == 1 ? "" : "s", ranges(failed_ranks_)));
  }

  TextFolder folder_;
  ProfileBuilder builder_{"tau-text"};
  TimerTable timers_;
  std::vector<EventIndex> events_;  // of `timers_`
  std::string hashes_;
  std::map<std::string, RepeatedNote> notes_;
  std::string first_failure_;
  std::vector<std::int64_t> failed_ranks_;
};

Trial read_text(const Source& source, const ImportOptions& options) {
  return TextReader(find_text_files(source)).read(options);
}

}  // namespace

const Importer text_importer{"TAU profile folders (profile.N.C.T, dump.N.C.T, MULTI__*)", claim_text_profiles,
                             read_text};

}  // namespace perfvault::tau
