#pragma once

#include <string>

#include "sluice/error.h"

namespace sluice::server {

// Why a request is not served, in terms that each API can put in its own words.
class Refusal : public Error {
 public:
  Refusal(unsigned http_status, const std::string& message, std::string field = "",
          std::string reason = "")
      : Error(message), status(http_status), param(std::move(field)), code(std::move(reason)) {}

  unsigned status;
  std::string param;  // these two may be empty
  std::string code;
};

}  // namespace sluice::server
