// Colours that colour-blind readers can tell apart, and markers for when there is no colour at all.
#pragma once

#include <cstddef>
#include <cstdint>

namespace perfvault {

enum class Activity : std::uint8_t;

struct Colour {
  std::uint32_t rgb = 0;  // 0xRRGGBB
  double opacity = 1;

  bool operator==(const Colour&) const = default;
};

enum class Marker : std::uint8_t {
  none,
  circle,
  square,
  triangle,
  diamond,
  down_triangle,
  cross,
  plus,
  ring
};

namespace colours {
inline constexpr Colour ink{0x1A1A1A};    // text
inline constexpr Colour muted{0x5F6368};  // secondary text, axes and reference lines
inline constexpr Colour other{0xBDC1C6};  // whatever has no colour of its own
inline constexpr Colour grid{0xE3E5E8};
inline constexpr Colour wash{0xF4F5F7};  // the background of a box
inline constexpr Colour paper{0xFFFFFF};
inline constexpr Colour accent{0x0072B2};
inline constexpr Colour worse{0xD55E00};
inline constexpr Colour better{0x0072B2};
}  // namespace colours

inline constexpr std::size_t series_colour_count = 12;
/// Both repeat, at different periods.
Colour series_colour(std::size_t index);
Marker series_marker(std::size_t index);

/// Working is a light green and idle a dark red; all four differ in lightness.
Colour activity_colour(Activity activity);
/// From near white at 0 to dark blue at 1, steadily darker. NaN is `colours::other`.
Colour heat_colour(double fraction);

/// `from` at 0 and `to` at 1.
Colour mix(Colour from, Colour to, double fraction);
/// Ink or paper, whichever reads better on `background`.
Colour text_colour_on(Colour background);
/// CIE lightness, from 0 for black to 100 for white.
double lightness(Colour colour);

}  // namespace perfvault
