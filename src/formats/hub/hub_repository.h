#pragma once

#include "formats/hub/hub.h"

namespace sluice::hub {

// A model on the Hub, seen through the cache and pinned to one commit. `id` is a valid repository
// id, `tag` may be empty, and both callbacks are set.
std::unique_ptr<Repository> open_hub_repository(std::string id, std::string tag,
                                                HubOptions options);

}  // namespace sluice::hub
