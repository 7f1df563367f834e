#pragma once

#include "retrieval/document.h"

namespace sluice {

constexpr size_t max_html_bytes = size_t{16} << 20;

// Through `pdftotext`. Fails if there is no text, as in a scan.
Document read_pdf(std::string name, std::string_view bytes, const OnProgress& progress);

// What a browser would show, a line for each block.
Document read_html(std::string name, std::string_view source, const OnProgress& progress);

}  // namespace sluice
