#pragma once

#include "formats/hub/cache.h"
#include "formats/hub/client.h"
#include "formats/hub/hub.h"

namespace sluice::hub {

// Brings a file into its snapshot. It resumes what any earlier process left, waits for one that is
// at work on the same file, and gives the blob its name only once the checksum is right.
void download(Client& client, const Cache& cache, const RemoteFile& file,
              const HubOptions& options);

}  // namespace sluice::hub
