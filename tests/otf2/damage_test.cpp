// A damaged archive gives one message that names the file: no crash, and no endless loop.
#include <filesystem>

#include "importers/registry.hpp"
#include "tests/otf2/traces.hpp"

namespace perfvault::testing {
namespace {

std::string file_of(std::uint32_t rank, const char* extension) {
  return fmt::format("traces/{}.{}", Otf2Writer::location(rank), extension);
}

/// Empty if the archive reads.
std::string refusal_of(const std::string& folder) {
  try {
    read_source(recognise(folder));
    return "";
  } catch (const Error& error) {
    return error.what();
  }
}

TEST(Otf2Damage, EveryCutIsRefusedByName) {
  const Scratch scratch;
  write_simulated_ring(scratch.path("run"), 2, 1);
  for (const std::string& name :
       {std::string("traces.def"), file_of(1, "def"), file_of(1, "evt"), std::string("traces.otf2")}) {
    const std::string whole = read_file(scratch.path("run/" + name));
    // The library does without the two marks after the anchor's end.
    for (std::size_t size = 0; size + (name == "traces.otf2" ? 2 : 0) < whole.size(); ++size) {
      const std::string cut = whole.substr(0, size);
      if (size % 5 != 0 && size + 8 < whole.size() && !cut.ends_with("\2\1")) continue;
      scratch.write("run/" + name, cut);
      EXPECT_THAT(refusal_of(scratch.path("run")), HasSubstr(name + ": ")) << size << " bytes";
    }
    scratch.write("run/" + name, whole + "\n");
    EXPECT_EQ(refusal_of(scratch.path("run")), "");
  }
}

TEST(Otf2Damage, ACutInALaterChunkEnds) {
  const Scratch scratch;
  write_simulated_ring(scratch.path("run"), 1, 3000);
  const std::string name = "run/" + file_of(0, "evt");
  const std::string whole = read_file(scratch.path(name));
  ASSERT_GT(whole.size(), Otf2Writer::chunk_size + 1000);
  scratch.write(name, whole.substr(0, Otf2Writer::chunk_size + 1000));
  EXPECT_THAT(refusal_of(scratch.path("run")), HasSubstr("it is cut off after 263,144 bytes"));
  // Here the cut looks like an end, and the library goes on with what is left of the chunk before.
  scratch.write(name, whole.substr(0, whole.find('\x0c', Otf2Writer::chunk_size + 1000) + 1) + "\2\1");
  EXPECT_THAT(refusal_of(scratch.path("run")), HasSubstr("the trace is damaged"));
}

TEST(Otf2Damage, AMissingFileIsNamed) {
  const TraceImports vault;
  write_simulated_ring(vault.path("run"), 2, 1);
  std::filesystem::remove(vault.path("run/" + file_of(1, "def")));
  EXPECT_THAT(refusal_of(vault.path("run")),
              AllOf(HasSubstr(file_of(1, "def")), HasSubstr("copy them together")));
  std::filesystem::remove(vault.path("run/" + file_of(0, "def")));
  vault.import("run");
  EXPECT_THAT(vault.warnings(), HasSubstr("No location has a .def file"));
  std::filesystem::rename(vault.path("run/traces.otf2"), vault.path("run/anchor"));
  EXPECT_THAT(refusal_of(vault.path("run/anchor")), HasSubstr("NAME.otf2"));

  write_simulated_hybrid(vault.path("scorep"));
  for (const auto& entry : std::filesystem::directory_iterator(vault.path("scorep/traces"))) {
    if (entry.path().extension() == ".def") std::filesystem::remove(entry);
  }
  EXPECT_THAT(refusal_of(vault.path("scorep")), HasSubstr(file_of(0, "def")));
}

TEST(Otf2Damage, IsNotBlamedForContainersThatAreNotRead) {
  const Scratch scratch;
  write_simulated_ring(scratch.path("run"), 1, 1);
  std::string anchor = read_file(scratch.path("run/traces.otf2"));
  ASSERT_EQ(anchor.at(28), OTF2_SUBSTRATE_POSIX);
  anchor[28] = OTF2_SUBSTRATE_SION;
  scratch.write("run/traces.otf2", anchor);
  EXPECT_THAT(refusal_of(scratch.path("run")), HasSubstr("SCOREP_TRACING_USE_SION=false"));
}

TEST(Otf2Damage, ACountInTheAnchorGetsNoMemoryBeyondTheLimit) {
  const Scratch scratch;
  write_simulated_ring(scratch.path("run"), 1, 1);
  std::string anchor = read_file(scratch.path("run/traces.otf2"));
  // After 46 bytes come the machine, the creator and the description, and then the number of properties.
  std::size_t count_at = 46;
  for (int text = 0; text < 3; ++text) count_at = anchor.find('\0', count_at) + 1;
  anchor.at(count_at + 3) = 0x10;  // 2^28 properties take 4 GiB
  scratch.write("run/traces.otf2", anchor);
  // A sanitizer ends the child where malloc would fail.
  EXPECT_THAT(refusal_of(scratch.path("run")),
              AllOf(HasSubstr("traces.otf2: "),
                    ::testing::AnyOf(HasSubstr("allocation failed"), HasSubstr("crashes"))));
}

TEST(Otf2Damage, IdsAndRanksAreChecked) {
  const auto refusal = [](const std::function<void(Otf2Writer::Line&)>& write) {
    const Scratch scratch;
    {
      Otf2Writer archive(scratch.path("run"), 2);
      write(archive.rank(0));
    }
    return refusal_of(scratch.path("run"));
  };
  EXPECT_THAT(refusal([](auto& line) { line.send(0, 1, 2, 8); }), HasSubstr("MPI_COMM_WORLD has no rank 2"));
  EXPECT_THAT(refusal([](auto& line) { line.send(0, 1, 1, 8, 3); }),
              HasSubstr("communicator 3 is not defined"));
  EXPECT_THAT(refusal([](auto& line) { OTF2_EvtWriter_Enter(line.events(), nullptr, 0, 5); }),
              HasSubstr("region 5 is not defined"));
  EXPECT_THAT(refusal([](auto& line) { line.call(0, UINT64_MAX - 1, "a"); }),
              HasSubstr("record 2 has the time"));
  EXPECT_THAT(refusal([](auto&) {}), HasSubstr("no thread of the trace enters a region"));
}

TEST(Otf2Damage, ACountThatTheLibraryTrustsGivesOneMessage) {
  const TraceImports vault;
  {
    Otf2Writer archive(vault.path("run"), 1);
    archive.rank(0).call(0, 1, "main");
    archive.group({0x0A0B0C});
  }
  // The group's one member follows their count. This makes the member's bytes the count: 168,496,131.
  std::string definitions = read_file(vault.path("run/traces.def"));
  const std::size_t count = definitions.find("\1\1\3\x0c\x0b\x0a");
  ASSERT_NE(count, std::string::npos);
  vault.write("run/traces.def", definitions.replace(count, 2, "\4"));
  const Outcome outcome = vault.run({"import", vault.path("run")});
  EXPECT_EQ(outcome.status, 1);
  EXPECT_THAT(outcome.err, AllOf(HasSubstr("traces.def: the OTF2 library c"), HasSubstr("copy it again")));
  EXPECT_EQ(std::ranges::count(outcome.err, '\n'), 1);
}

}  // namespace
}  // namespace perfvault::testing
