#pragma once

#include <archive.h>

#include <exception>
#include <functional>
#include <memory>
#include <string>
#include <string_view>

namespace perfvault {

/// One of libarchive's readers, fed by a function that may throw.
class Libarchive {
 public:
  Libarchive() {
    if (!handle_) throw std::bad_alloc();
  }
  Libarchive(const Libarchive&) = delete;
  Libarchive& operator=(const Libarchive&) = delete;

  archive* get() const { return handle_.get(); }

  /// `next` gives a piece that is valid until the next call, and an empty one at the end.
  bool open(std::function<std::string_view()> next) {
    next_ = std::move(next);
    return archive_read_open(get(), this, nullptr, feed, nullptr) == ARCHIVE_OK;
  }

  /// After a call has failed: throws what `next` threw, or else gives libarchive's words.
  std::string failure() const {
    if (thrown_) std::rethrow_exception(thrown_);
    const char* words = archive_error_string(get());
    return words != nullptr ? words : "damaged data";
  }

 private:
  static la_ssize_t feed(archive*, void* data, const void** bytes) {
    Libarchive& self = *static_cast<Libarchive*>(data);
    try {
      const std::string_view piece = self.next_();
      *bytes = piece.data();
      return std::ssize(piece);
    } catch (...) {
      self.thrown_ = std::current_exception();
      return ARCHIVE_FATAL;
    }
  }

  std::function<std::string_view()> next_;
  std::exception_ptr thrown_;
  std::unique_ptr<archive, int (*)(archive*)> handle_{archive_read_new(), archive_read_free};
};

}  // namespace perfvault
