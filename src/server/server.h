#pragma once

#include "api/sizing.h"
#include "server/guard.h"

namespace sluice {
class Team;
}

namespace sluice::server {

struct Settings {
  std::string host = "127.0.0.1";
  uint16_t port = 8080;
  Access access;
  Sharing sharing;
  size_t queue = 64;  // answers that may wait beside those that run
  double client_timeout = 30;
  bool verbose = false;
};

// Loads the model and serves it until a signal says to stop. `defaults` has the thinking setting.
// `options.on_note` must be set, and is called from several threads.
void serve(const std::string& model, const ModelOptions& options, const AnswerOptions& defaults,
           const Settings& settings, Team* team);

}  // namespace sluice::server
