#include "importers/otf2/importer.hpp"

#include <algorithm>
#include <array>
#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/otf2/trace.hpp"
#include "schema/base/error.hpp"

namespace perfvault {
namespace otf2 {
namespace {

namespace fs = std::filesystem;

/// These tracers give every archive one name, in a folder that is named after the run.
constexpr std::array<std::string_view, 2> usual_anchors{"traces.otf2", "eztrace_log.otf2"};

bool is_file(const fs::path& path) {
  std::error_code ignored;
  return fs::is_regular_file(path, ignored);
}

std::optional<fs::path> usual_anchor_in(const fs::path& folder) {
  for (const std::string_view name : usual_anchors) {
    if (is_file(folder / name)) return folder / name;
  }
  return std::nullopt;
}

/// The anchor NAME.otf2, if the source is that, NAME.def or the folder NAME.
std::optional<fs::path> anchor_of(const Source& source) {
  fs::path path = source.path;
  if (source.is_folder) {
    path = (path.has_filename() ? path : path.parent_path()).concat(".otf2");
  } else if (path.extension() == ".def") {
    path.replace_extension(".otf2");
  } else if (path.extension() != ".otf2" &&
             !(source.prefix.starts_with('\3') && source.prefix.find("OTF2") == 2)) {
    return std::nullopt;
  }
  return is_file(path) ? std::optional(path) : std::nullopt;
}

bool claim(Source& source) {
  if (source.is_folder && usual_anchor_in(source.path)) return true;
  const std::optional<fs::path> anchor = anchor_of(source);
  if (!anchor) return false;
  const fs::path folder = anchor->has_parent_path() ? anchor->parent_path() : ".";
  source.is_folder = usual_anchor_in(folder) == folder / anchor->filename();
  source.path = source.is_folder ? folder : *anchor;
  source.folder = folder;
  return true;
}

#ifdef PERFVAULT_OTF2

/// Score-P's own comes first, since the first file that has a metric gives it.
std::vector<std::string> profiles_in(const fs::path& folder) {
  std::vector<std::string> paths;
  for (const std::string& name : list_folder(folder)) {
    if (!name.ends_with(".cubex") || name.starts_with('.')) continue;
    paths.insert(name == "profile.cubex" ? paths.begin() : paths.end(), folder / name);
  }
  return paths;
}

Trial read(const Source& source, const ImportOptions& options) {
  const std::optional<fs::path> anchor = usual_anchor_in(source.path);
  return anchor ? read_archive(*anchor, profiles_in(source.path), options.progress)
                : read_archive(source.path, {}, options.progress);
}

#else

Trial read(const Source&, const ImportOptions&) {
  throw Error(
      "it is an OTF2 trace, and this perfvault was built without the OTF2 library; install that, 3.0 or "
      "later "
      "(Debian's libopen-trace-format2-dev, or the one beside Score-P), and build perfvault again. A .cubex "
      "beside the trace can be imported by itself");
}

#endif

}  // namespace
}  // namespace otf2

const Importer otf2_importer{"OTF2 traces (Score-P, EZTrace)", otf2::claim, otf2::read};

}  // namespace perfvault
