#pragma once

#include "server/http.h"

namespace sluice::server {

// A file of the chat page, if `path` names one.
std::optional<HttpResponse> page_file(std::string_view path);

}  // namespace sluice::server
