// Tables and documents as python/perfvault/document.py sends them.
#pragma once

#include "cli/python/reply.hpp"
#include "reports/document/document.hpp"

namespace perfvault {

/// {"fields": [{"key", "heading", "style", "unit"}], "rows": [[...]]}
Table table_from(const Json& json);
/// {"title", "subtitle", "paper", "sections": [{"title", "text", "plots", "table", "caption", "notes"}]}
Document document_from(const Json& json);

}  // namespace perfvault
