// A cairo surface that ends as the bytes of a file. Only reports/chart and reports/document draw on one.
#pragma once

#include <cstdint>
#include <string>
#include <string_view>

struct _cairo;

namespace perfvault {

enum class ImageFormat : std::uint8_t { svg, pdf, png };

class Surface {
 public:
  /// A PDF carries `title` and no date, so the same drawing gives the same bytes.
  Surface(ImageFormat format, double width, double height, std::string_view title,
          double png_pixels_per_point = 3);
  Surface(const Surface&) = delete;
  Surface& operator=(const Surface&) = delete;
  ~Surface();

  _cairo* context() const { return context_; }
  /// Of all that is drawn from now on.
  void magnify(double factor);
  /// Throws Error if cairo failed at any point.
  std::string finish();

 private:
  ImageFormat format_;
  std::string bytes_;
  _cairo* context_ = nullptr;
};

}  // namespace perfvault
