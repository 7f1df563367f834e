#pragma once

#include <chrono>
#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <vector>

#include "formats/hub/http.h"

namespace sluice::hub {

constexpr int max_redirects = 10;
constexpr int max_attempts = 5;                              // in a row without gaining a byte
constexpr std::chrono::milliseconds first_retry_delay{200};  // doubles each time
constexpr std::chrono::seconds max_retry_after{300};  // the Hub counts in five-minute windows
constexpr std::chrono::seconds quick_stall_limit{2};
constexpr size_t max_listing_bytes = size_t{32} << 20;

struct RemoteFile {
  std::string name;
  std::string commit;
  std::string etag;  // a SHA-256, or a git blob's SHA-1
  uint64_t size = 0;
};

struct Listing {
  std::string commit;
  std::vector<std::string> files;
};

// A quick request is one short attempt, for an answer that the caller can do without.
enum class Patience { quick, full };

// The Hub's protocol for one repository: redirects, retries, and what each refusal means.
// Commits, etags and names in its results are safe to use in paths.
class Client {
 public:
  // Takes bytes and their offset in the file.
  using Sink = std::function<void(uint64_t offset, std::string_view bytes)>;

  Client(const Settings& settings, std::string id, std::function<void(std::string_view)> note);

  // Nothing if there is no such file. A revision is "main" or a commit.
  std::optional<RemoteFile> describe(const std::string& revision, const std::string& file,
                                     Patience patience);
  Listing list(const std::string& revision);

  std::string read(const RemoteFile& file, uint64_t offset, size_t length);

  // Delivers the file from `offset` on, in order, but from 0 again if the server cannot resume.
  void download(const RemoteFile& file, uint64_t offset, const Sink& sink);

 private:
  std::string url(const std::string& revision, const std::string& file) const;
  Reply follow(Request request, const std::function<bool(const Reply&)>& suffices = {});
  void retry(Patience patience, const std::function<void()>& attempt, const uint64_t& reached = 0);
  void get(const RemoteFile& file, std::string range, uint64_t offset, uint64_t end,
           const Sink& sink);
  [[noreturn]] void refuse(const Reply& reply) const;

  Settings settings_;
  std::string id_;
  std::function<void(std::string_view)> note_;
  Http http_;
};

}  // namespace sluice::hub
