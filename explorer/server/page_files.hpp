// The bundled page, which the build embeds in the program if it finds Node.js.
#pragma once

#include <string_view>

namespace perfvault {

bool has_page();
/// Throws Error unless there is one. `use` is what needs it: "serve", "an HTML report".
void expect_page(std::string_view use);

/// "index.html", "app.js", "app.css", "report.js" or "report.css". Empty without the page.
std::string_view page_file(std::string_view name);

}  // namespace perfvault
