#include "formats/hub/http.h"

#include <curl/curl.h>

#include <algorithm>
#include <ctime>
#include <exception>

#include "base/error.h"
#include "formats/hub/names.h"

namespace sluice::hub {
namespace {

using Clock = std::chrono::steady_clock;

constexpr size_t max_header_bytes = 1 << 20;
constexpr size_t max_error_page_bytes = 1 << 20;
constexpr long receive_buffer_bytes = 256 << 10;

// "scheme://host:port", or empty for what is not an HTTP URL.
std::string origin_of(const std::string& url) {
  const std::unique_ptr<CURLU, void (*)(CURLU*)> parsed(curl_url(), curl_url_cleanup);
  if (!parsed || curl_url_set(parsed.get(), CURLUPART_URL, url.c_str(), 0) != CURLUE_OK) return "";
  const auto part = [&](CURLUPart which) {
    char* text = nullptr;
    curl_url_get(parsed.get(), which, &text, CURLU_DEFAULT_PORT);
    const std::unique_ptr<char, void (*)(void*)> owner(text, curl_free);
    return ascii_lower(text ? text : "");
  };
  const std::string scheme = part(CURLUPART_SCHEME);
  if (scheme != "http" && scheme != "https") return "";
  return fmt::format("{}://{}:{}", scheme, part(CURLUPART_HOST), part(CURLUPART_PORT));
}

// The state of one request, shared with libcurl's callbacks.
struct Transfer {
  CURL* handle;
  const Request& request;
  Reply reply;
  Clock::time_point last_heard = Clock::now();
  size_t header_bytes = 0;
  size_t error_page_bytes = 0;
  bool satisfied = false;
  std::exception_ptr thrown;

  bool take_header(std::string_view line) {
    if (line.starts_with("HTTP/")) reply.headers.clear();
    if (const size_t colon = line.find(':'); colon != line.npos) {
      reply.headers[ascii_lower(line.substr(0, colon))] = trim(line.substr(colon + 1));
    }
    header_bytes += line.size();
    return header_bytes <= max_header_bytes;
  }

  bool take_body(std::string_view bytes) {
    curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &reply.status);
    if (reply.status == 200 || reply.status == 206) {
      satisfied = !request.receive(reply, bytes);
    } else {
      // Reading a short page to its end keeps the connection.
      error_page_bytes += bytes.size();
      satisfied = error_page_bytes > max_error_page_bytes;
    }
    return !satisfied;
  }
};

// An exception must not unwind through libcurl, so it waits in the transfer.
template <bool (Transfer::*take)(std::string_view)>
size_t on_bytes(char* bytes, size_t size, size_t count, void* context) noexcept {
  auto& transfer = *static_cast<Transfer*>(context);
  try {
    const bool more = (transfer.*take)({bytes, size * count});
    transfer.last_heard = Clock::now();
    return more ? size * count : 0;
  } catch (...) {
    transfer.thrown = std::current_exception();
    return 0;
  }
}

// libcurl's own limit on speed averages over several seconds, too long for a quick look.
int has_stalled(void* context, curl_off_t, curl_off_t, curl_off_t, curl_off_t) noexcept {
  const auto& transfer = *static_cast<const Transfer*>(context);
  return Clock::now() - transfer.last_heard >= transfer.request.stall_limit;
}

std::shared_ptr<void> open_handle(const Settings& settings) {
  static const CURLcode started = curl_global_init(CURL_GLOBAL_DEFAULT);
  CURL* handle = started == CURLE_OK ? curl_easy_init() : nullptr;
  if (!handle) fail("libcurl did not start. Check that it is installed whole.");
  curl_easy_setopt(handle, CURLOPT_USERAGENT, "sluice");
  curl_easy_setopt(handle, CURLOPT_NOSIGNAL, 1L);
  curl_easy_setopt(handle, CURLOPT_SUPPRESS_CONNECT_HEADERS, 1L);
  curl_easy_setopt(handle, CURLOPT_BUFFERSIZE, receive_buffer_bytes);
  curl_easy_setopt(handle, CURLOPT_HEADERFUNCTION, &on_bytes<&Transfer::take_header>);
  curl_easy_setopt(handle, CURLOPT_WRITEFUNCTION, &on_bytes<&Transfer::take_body>);
  curl_easy_setopt(handle, CURLOPT_XFERINFOFUNCTION, &has_stalled);
  curl_easy_setopt(handle, CURLOPT_NOPROGRESS, 0L);
#if CURL_AT_LEAST_VERSION(7, 87, 0)
  // Otherwise giving up on a request waits for a name server that does not answer.
  curl_easy_setopt(handle, CURLOPT_QUICK_EXIT, 1L);
#endif
  if (!settings.ca_file.empty()) curl_easy_setopt(handle, CURLOPT_CAINFO, settings.ca_file.c_str());
  if (!settings.ca_folder.empty()) {
    curl_easy_setopt(handle, CURLOPT_CAPATH, settings.ca_folder.c_str());
  }
  return {handle, curl_easy_cleanup};
}

[[noreturn]] void fail_transfer(CURLcode code, const std::string& origin, bool answered) {
  const bool stalled = code == CURLE_ABORTED_BY_CALLBACK;
  const std::string what = fmt::format("Cannot reach {}: {}.", origin,
                                       stalled ? "It stopped answering" : curl_easy_strerror(code));
  if (code == CURLE_PEER_FAILED_VERIFICATION || code == CURLE_SSL_CACERT_BADFILE) {
    throw Unreachable(what + " Set CURL_CA_BUNDLE to a file of the certificates to trust.");
  }
  const std::string message = what + " Check the network and any proxy, then run again.";
  // With no sign that there is a network, retrying only delays the fall back to the cache.
  const bool no_network = stalled || code == CURLE_COULDNT_RESOLVE_HOST ||
                          code == CURLE_COULDNT_RESOLVE_PROXY || code == CURLE_COULDNT_CONNECT;
  if (no_network && !answered) throw Unreachable(message);
  throw Interrupted(message);
}

}  // namespace

std::string Reply::header(const std::string& name) const {
  const auto found = headers.find(name);
  return found == headers.end() ? "" : found->second;
}

Reply Http::send(const Request& request) {
  if (settings_.offline) throw Unreachable("HF_HUB_OFFLINE is set. Unset it to use the Hub.");
  if (!handle_) handle_ = open_handle(settings_);
  const std::string home = origin_of(settings_.endpoint);
  const std::string origin = origin_of(request.url);
  if (home.empty()) fail("HF_ENDPOINT must be a URL that starts with https:// or http://.");
  if (origin.empty() || (home.starts_with("https") && !origin.starts_with("https"))) {
    fail("{} redirected to an address that is not HTTPS. Check HF_ENDPOINT.", home);
  }

  std::unique_ptr<curl_slist, void (*)(curl_slist*)> headers(nullptr, curl_slist_free_all);
  if (origin == home && !settings_.token.empty()) {
    headers.reset(curl_slist_append(nullptr, ("Authorization: Bearer " + settings_.token).c_str()));
  }
  CURL* handle = handle_.get();
  Transfer transfer{handle, request};
  curl_easy_setopt(handle, CURLOPT_URL, request.url.c_str());
  curl_easy_setopt(handle, request.receive ? CURLOPT_HTTPGET : CURLOPT_NOBODY, 1L);
  curl_easy_setopt(handle, CURLOPT_RANGE, request.range.empty() ? nullptr : request.range.c_str());
  curl_easy_setopt(handle, CURLOPT_HTTPHEADER, headers.get());
  for (const CURLoption option : {CURLOPT_HEADERDATA, CURLOPT_WRITEDATA, CURLOPT_XFERINFODATA}) {
    curl_easy_setopt(handle, option, &transfer);
  }
  const CURLcode code = curl_easy_perform(handle);

  answered_ = answered_ || transfer.header_bytes > 0;
  if (transfer.thrown) std::rethrow_exception(transfer.thrown);
  if (code != CURLE_OK && !transfer.satisfied) fail_transfer(code, origin, answered_);
  const char* redirect = nullptr;
  curl_easy_getinfo(handle, CURLINFO_RESPONSE_CODE, &transfer.reply.status);
  curl_easy_getinfo(handle, CURLINFO_REDIRECT_URL, &redirect);
  if (redirect) transfer.reply.redirect = redirect;
  return transfer.reply;
}

std::string escape_path(std::string_view path) {
  const std::unique_ptr<char, void (*)(void*)> text(
      curl_easy_escape(nullptr, path.data(), static_cast<int>(path.size())), curl_free);
  if (!text) throw std::bad_alloc();
  std::string escaped = text.get();
  for (size_t at = 0; (at = escaped.find("%2F", at)) != std::string::npos;) {
    escaped.replace(at, 3, "/");
  }
  return escaped;
}

std::optional<std::chrono::seconds> Reply::retry_after() const {
  const std::string text = header("retry-after");
  if (const auto seconds = parse_count(text)) return std::chrono::seconds(*seconds);
  const time_t date = curl_getdate(text.c_str(), nullptr);
  if (date < 0) return std::nullopt;
  return std::chrono::seconds(std::max<time_t>(date - std::time(nullptr), 0));
}

}  // namespace sluice::hub
