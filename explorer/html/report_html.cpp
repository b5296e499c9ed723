#include "explorer/html/report_html.hpp"

#include <fmt/core.h>
#include <glib.h>

#include <array>
#include <memory>
#include <vector>

#include "explorer/html/profiles.hpp"
#include "explorer/server/page_files.hpp"
#include "reports/chart/figure_image.hpp"
#include "reports/document/table_pieces.hpp"
#include "reports/table/format.hpp"

namespace perfvault {
namespace {

std::string taken(gchar* text) { return std::unique_ptr<gchar, decltype(&g_free)>(text, g_free).get(); }

/// Safe between tags, and in a quoted attribute.
std::string html_text(std::string_view text) {
  return taken(g_markup_escape_text(terminal_safe(text).c_str(), -1));
}

std::string base64(std::string_view bytes) {
  return taken(g_base64_encode(reinterpret_cast<const guchar*>(bytes.data()), bytes.size()));
}

/// By which the page's policy lets this script run, and no other.
std::string script_hash(std::string_view script) {
  const std::unique_ptr<GChecksum, decltype(&g_checksum_free)> sum(g_checksum_new(G_CHECKSUM_SHA256),
                                                                   g_checksum_free);
  g_checksum_update(sum.get(), reinterpret_cast<const guchar*>(script.data()),
                    static_cast<gssize>(script.size()));
  std::array<guint8, 32> digest{};
  gsize size = digest.size();
  g_checksum_get_digest(sum.get(), digest.data(), &size);
  return "sha256-" + taken(g_base64_encode(digest.data(), size));
}

/// In JSON a "<" stands only within a string, where an escape keeps it from ending the element.
std::string json_for_script(std::string_view json) {
  std::string safe;
  for (const char letter : json) {
    if (letter == '<') {
      safe += "\\u003c";
    } else {
      safe += letter;
    }
  }
  return safe;
}

std::string paragraph_html(const char* kind, std::string_view text) {
  return fmt::format(R"(<p class="{}">{}</p>)", kind, html_text(text));
}

std::string terms_html(const char* kind, const std::vector<Term>& terms) {
  std::string html = fmt::format(R"(<dl class="{}">)", kind);
  for (const Term& term : terms)
    html += fmt::format("<div><dt>{}</dt><dd>{}</dd></div>", html_text(term.name), html_text(term.text));
  return html + "</dl>";
}

std::string caption_html(const Passage& passage) {
  return fmt::format("<figcaption><b>{}.</b> {}</figcaption>", html_text(passage.label),
                     html_text(passage.text));
}

std::string table_html(const Table& table) {
  const std::vector<std::size_t> columns = filled_fields(table);
  std::vector<const char*> kinds;
  std::string html = R"(<div class="table"><table><thead><tr>)";
  for (const std::size_t column : columns) {
    const Field& field = table.fields[column];
    kinds.push_back(is_numeric_column(table, column) ? "number"
                    : field.style == Style::name     ? "name"
                    : field.style == Style::sentence ? "sentence"
                                                     : "text");
    html += fmt::format(R"(<th scope="col" class="{}">{}</th>)", kinds.back(),
                        html_text(field.heading.empty() ? field.key : field.heading));
  }
  html += "</tr></thead><tbody>";
  for (const std::vector<Value>& row : table.rows) {
    html += "\n<tr>";
    for (std::size_t at = 0; at < columns.size(); ++at) {
      html += fmt::format(R"(<td class="{}">{}</td>)", kinds[at],
                          html_text(format_value(row[columns[at]], table.fields[columns[at]])));
    }
    html += "</tr>";
  }
  return html + "</tbody></table></div>";
}

/// As an image, so that the ids within one SVG cannot meet another's.
std::string figure_html(const Figure& figure) {
  return fmt::format(R"(<img alt="{}" src="data:image/svg+xml;base64,{}">)", html_text(figure.title),
                     base64(figure_image(figure, ImageFormat::svg).bytes));
}

std::string contents_html(const std::vector<Passage>& passages) {
  std::string html = R"(<nav class="contents" aria-label="Contents">)";
  for (const Passage& passage : passages) {
    if (passage.kind != Passage::Kind::section) continue;
    html += fmt::format(R"(<a href="#section-{0}"><span>{0}</span>{1}</a>)", passage.label,
                        html_text(passage.text));
  }
  return html + "</nav>";
}

std::string passage_html(const Passage& passage, const Document& document) {
  using Kind = Passage::Kind;
  switch (passage.kind) {
    case Kind::title:
      return fmt::format(R"(<header><p class="kicker">Performance report</p><h1>{}</h1>{}</header>)",
                         html_text(passage.text), paragraph_html("muted", passage.detail));
    case Kind::contents:
      return contents_html(document.passages());
    case Kind::section:
    case Kind::subsection:
      return fmt::format(R"(<h{0} id="section-{1}"><span>{1}</span> {2}</h{0}>)",
                         passage.kind == Kind::section ? 2 : 3, passage.label, html_text(passage.text));
    case Kind::heading:
      return paragraph_html("lead-in", passage.text);
    case Kind::verdict:
      return paragraph_html("verdict", passage.text);
    case Kind::main_figures:
      return terms_html("main-figures", passage.terms);
    case Kind::finding:
      return fmt::format(
          R"(<div class="stake-and-finding"><p><strong>{}</strong><small>{}</small></p><p>{}<code>{}</code></p></div>)",
          html_text(passage.label), html_text(passage.detail), html_text(passage.text),
          html_text(passage.command));
    case Kind::paragraph:
      return fmt::format("<p>{}</p>", html_text(passage.text));
    case Kind::note:
      return paragraph_html("note", passage.text);
    case Kind::warning:
      return paragraph_html("warning", passage.text);
    case Kind::terms:
      return terms_html("terms", passage.terms);
    case Kind::table:
      return fmt::format("<figure>{}{}</figure>", caption_html(passage), table_html(passage.table));
    case Kind::figure:
      return fmt::format("<figure>{}{}</figure>", figure_html(document.figures().at(passage.figure).figure),
                         caption_html(passage));
  }
  return {};
}

}  // namespace

HtmlResults gather_for_html(StoreReader& reader, const ParameterValues& values) {
  expect_page("HTML reports");
  HtmlResults results{gather_report(reader, values)};
  results.profiles = profiles_json(reader, results.report);
  return results;
}

std::string report_html(const Document& document, std::string_view profiles) {
  std::string article;
  for (const Passage& passage : document.passages()) article += passage_html(passage, document) + "\n";
  const std::string_view script = page_file("report.js");
  return fmt::format(R"(<!doctype html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; img-src data:; style-src 'unsafe-inline'; script-src '{}'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<link rel="icon" href="data:,">
<title>{}</title>
<style>{}</style>
</head>
<body>
<main>
<div id="interactive"></div>
<article>
{}</article>
</main>
<script type="application/json" id="profiles">{}</script>
<script>{}</script>
</body>
</html>
)",
                     script_hash(script), html_text(document.title()), page_file("report.css"), article,
                     json_for_script(profiles), script);
}

}  // namespace perfvault
