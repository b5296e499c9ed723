#include "importers/gpu/foreign_database.hpp"

#include <fcntl.h>
#include <fmt/core.h>
#include <sqlite3.h>

#include <filesystem>

#include "importers/common/input.hpp"
#include "importers/common/unzipping_reader.hpp"
#include "schema/base/text.hpp"
#include "schema/limits.hpp"

namespace perfvault::gpu {
namespace {

[[noreturn]] void fail_as_damaged(std::string_view cause) {
  throw Error(fmt::format("the SQLite file is damaged or cut off ({}); export or copy it again", cause));
}

void unzip_to(const std::string& path, const std::string& copy) {
  const Descriptor file(open(copy.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (file.number < 0) fail_in_temporary_folder();
  InputStream input(path);
  for (std::string_view piece; !(piece = input.next()).empty();) write_to_temporary(file.number, piece);
  if (input.cut_off()) throw Error("its zipped data is cut off; copy it again");
}

std::string immutable_uri(const std::string& path) {
  std::string uri = "file://";
  for (const char letter : std::filesystem::absolute(path).string()) {
    const bool is_special = letter == '%' || letter == '?' || letter == '#';
    uri += is_special ? fmt::format("%{:02X}", static_cast<int>(letter)) : std::string(1, letter);
  }
  return uri + "?immutable=1";
}

}  // namespace

ForeignDatabase::ForeignDatabase(const std::string& path) {
  std::string plain = path;
  if (UnzippingReader(path, nullptr).zipped()) {
    plain = unzipped_.emplace().path() + "/export.sqlite";
    unzip_to(path, plain);
  }
  try {
    database_ = std::make_unique<Database>(immutable_uri(plain), SQLITE_OPEN_READONLY | SQLITE_OPEN_URI);
    sqlite3* const connection = database_->connection();
    sqlite3_db_config(connection, SQLITE_DBCONFIG_DEFENSIVE, 1, nullptr);
    for (const int feature :
         {SQLITE_DBCONFIG_TRUSTED_SCHEMA, SQLITE_DBCONFIG_ENABLE_VIEW, SQLITE_DBCONFIG_ENABLE_TRIGGER})
      sqlite3_db_config(connection, feature, 0, nullptr);
    sqlite3_drop_modules(connection, nullptr);
    sqlite3_limit(connection, SQLITE_LIMIT_LENGTH, static_cast<int>(limits::line_bytes.most));
    database_->run("PRAGMA cell_size_check = ON; PRAGMA mmap_size = 0");

    Query list(connection, "SELECT name FROM sqlite_master WHERE type = 'table' AND rootpage > 0");
    while (list.next()) tables_.insert(list.text(0));
    // SQLite takes the missing part of a last page for zeros.
    Query page(connection, "PRAGMA page_size");
    if (page.next() && std::filesystem::file_size(plain) % static_cast<std::uint64_t>(page.integer(0)) != 0)
      fail_as_damaged("it ends within a page");
  } catch (const SqliteError& error) {
    fail_as_damaged(error.what());
  }
}

ForeignDatabase::~ForeignDatabase() = default;

void ForeignDatabase::scan(const std::string& table, std::initializer_list<std::string_view> columns,
                           const std::function<void(const Query&)>& visit) const {
  if (!tables_.contains(table)) return;
  reading("table " + table, [&] {
    try {
      std::set<std::string, std::less<>> present;
      Query info(database_->connection(),
                 fmt::format("PRAGMA table_info({})", table));  // less computed columns
      while (info.next()) present.insert(info.text(1));
      std::vector<std::string> selected;
      for (const std::string_view column : columns)
        selected.push_back(present.contains(column) ? fmt::format("[{}]", column) : "NULL");
      Query rows(database_->connection(),
                 fmt::format("SELECT {} FROM {} NOT INDEXED", join(selected, ", "), table));
      while (rows.next()) visit(rows);
    } catch (const SqliteError& error) {
      fail_as_damaged(error.what());
    }
  });
}

}  // namespace perfvault::gpu
