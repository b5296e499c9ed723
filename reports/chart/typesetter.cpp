#include "reports/chart/typesetter.hpp"

#include <memory>

namespace perfvault {
namespace {

template <class Object>
using Owned = std::unique_ptr<Object, decltype(&g_object_unref)>;

/// Without hinting, text has one width at any resolution, so SVG, PDF and PNG share a layout.
Owned<PangoLayout> new_layout() {
  const Owned<PangoContext> context(pango_font_map_create_context(pango_cairo_font_map_get_default()),
                                    g_object_unref);
  cairo_font_options_t* options = cairo_font_options_create();
  cairo_font_options_set_hint_style(options, CAIRO_HINT_STYLE_NONE);
  cairo_font_options_set_hint_metrics(options, CAIRO_HINT_METRICS_OFF);
  cairo_font_options_set_antialias(options, CAIRO_ANTIALIAS_GRAY);
  pango_cairo_context_set_font_options(context.get(), options);
  cairo_font_options_destroy(options);
  pango_context_set_round_glyph_positions(context.get(), FALSE);
  pango_context_set_language(context.get(), pango_language_from_string("en"));

  Owned<PangoLayout> layout(pango_layout_new(context.get()), g_object_unref);
  pango_layout_set_auto_dir(layout.get(), FALSE);
  PangoAttrList* attributes = pango_attr_list_new();
  pango_attr_list_insert(attributes, pango_attr_font_features_new("liga 0"));  // "fi" stays searchable
  pango_layout_set_attributes(layout.get(), attributes);
  pango_attr_list_unref(attributes);
  return layout;
}

}  // namespace

PangoLayout* typeset(const std::string& text, const TextStyle& style) {
  thread_local const Owned<PangoLayout> layout = new_layout();
  PangoFontDescription* font = pango_font_description_new();
  pango_font_description_set_family_static(
      font, style.monospace ? "DejaVu Sans Mono,monospace" : "DejaVu Sans,sans-serif");
  if (!style.monospace) pango_font_description_set_stretch(font, PANGO_STRETCH_SEMI_CONDENSED);
  pango_font_description_set_weight(font, style.bold ? PANGO_WEIGHT_BOLD : PANGO_WEIGHT_NORMAL);
  pango_font_description_set_style(font, style.italic ? PANGO_STYLE_ITALIC : PANGO_STYLE_NORMAL);
  pango_font_description_set_absolute_size(font, style.size * PANGO_SCALE);
  pango_layout_set_font_description(layout.get(), font);
  pango_font_description_free(font);
  pango_layout_set_text(layout.get(), text.c_str(), -1);
  return layout.get();
}

}  // namespace perfvault
