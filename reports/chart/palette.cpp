#include "reports/chart/palette.hpp"

#include <algorithm>
#include <array>
#include <cmath>

#include "schema/model.hpp"

namespace perfvault {
namespace {

double channel(Colour colour, int shift) { return (colour.rgb >> shift) & 0xFF; }

double linear_light(double channel) {
  const double level = channel / 255;
  return level <= 0.04045 ? level / 12.92 : std::pow((level + 0.055) / 1.055, 2.4);
}

}  // namespace

Colour series_colour(std::size_t index) {
  // Okabe and Ito's colours, with some of Paul Tol's for long legends.
  static constexpr std::array<std::uint32_t, series_colour_count> palette{
      0x0072B2, 0xE69F00, 0x009E73, 0xCC79A7, 0x56B4E9, 0xD55E00,
      0x332288, 0xDDCC77, 0x882255, 0x99DDCC, 0x666633, 0xFFAABB};
  return {palette[index % palette.size()]};
}

Marker series_marker(std::size_t index) {
  static constexpr std::array markers{Marker::circle,  Marker::square,        Marker::triangle,
                                      Marker::diamond, Marker::down_triangle, Marker::cross,
                                      Marker::plus};
  return markers[index % markers.size()];
}

Colour activity_colour(Activity activity) {
  static constexpr std::array<std::uint32_t, activity_count> palette{0x62C08A, 0x3B7DC4, 0xA31621, 0xF5E08C};
  return {palette[static_cast<std::size_t>(activity)]};
}

Colour heat_colour(double fraction) {
  static constexpr std::array<Colour, 5> stops{{{0xFCFDE9}, {0xB8E2B9}, {0x45B2C3}, {0x2362AA}, {0x0A1F5C}}};
  if (std::isnan(fraction)) return colours::other;
  const double position = std::clamp(fraction, 0.0, 1.0) * (stops.size() - 1);
  const std::size_t below = std::min(static_cast<std::size_t>(position), stops.size() - 2);
  return mix(stops[below], stops[below + 1], position - static_cast<double>(below));
}

Colour mix(Colour from, Colour to, double fraction) {
  const double share = fraction > 0 ? std::min(fraction, 1.0) : 0;
  Colour mixed;
  for (const int shift : {16, 8, 0}) {
    const double level = std::lerp(channel(from, shift), channel(to, shift), share);
    mixed.rgb |= static_cast<std::uint32_t>(std::lround(level)) << shift;
  }
  return mixed;
}

Colour text_colour_on(Colour background) {
  return lightness(background) > 55 ? colours::ink : colours::paper;
}

double lightness(Colour colour) {
  const double luminance = 0.2126 * linear_light(channel(colour, 16)) +
                           0.7152 * linear_light(channel(colour, 8)) +
                           0.0722 * linear_light(channel(colour, 0));
  return luminance > 0.008856 ? 116 * std::cbrt(luminance) - 16 : 903.3 * luminance;
}

}  // namespace perfvault
