#include "formats/hub/client.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <thread>

#include "base/error.h"
#include "formats/hub/names.h"
#include "formats/json.h"

namespace sluice::hub {
namespace {

// The server said when to come back.
class Postponed : public Interrupted {
 public:
  Postponed(const std::string& message, std::chrono::seconds seconds)
      : Interrupted(message), delay(seconds) {}
  std::chrono::seconds delay;
};

std::string bare_etag(std::string_view etag) {
  if (etag.starts_with("W/")) etag.remove_prefix(2);
  return ascii_lower(trim(etag, "\""));
}

// Mirrors send no error code.
bool means_no_such_file(const Reply& reply) {
  const std::string code = reply.header("x-error-code");
  return reply.status == 404 && (code.empty() || code == "EntryNotFound");
}

}  // namespace

Client::Client(const Settings& settings, std::string id, std::function<void(std::string_view)> note)
    : settings_(settings), id_(std::move(id)), note_(std::move(note)), http_(settings) {}

std::optional<RemoteFile> Client::describe(const std::string& revision, const std::string& file,
                                           Patience patience) {
  const Request request = {
      .url = url(revision, file),
      .stall_limit = patience == Patience::quick ? quick_stall_limit : settings_.stall_limit};
  std::optional<RemoteFile> found;
  retry(patience, [&] {
    std::string commit = is_commit(revision) ? revision : "";
    std::string etag;
    std::string size;
    // The Hub describes a large file in its redirect; the store behind it has etags of its own.
    const auto gather = [&](const Reply& reply) {
      if (commit.empty()) commit = reply.header("x-repo-commit");
      if (etag.empty()) etag = reply.header("x-linked-etag");
      if (size.empty()) size = reply.header("x-linked-size");
      if (etag.empty() && !size.empty()) etag = reply.header("etag");
      return !commit.empty() && !etag.empty() && !size.empty();
    };
    const Reply reply = follow(request, gather);
    if (means_no_such_file(reply)) return;
    if (reply.status != 200 && reply.redirect.empty()) refuse(reply);
    etag = bare_etag(etag.empty() ? reply.header("etag") : etag);
    const auto bytes = parse_count(size.empty() ? reply.header("content-length") : size);
    if (!is_commit(commit) || !is_etag(etag) || !bytes) {
      // A network's sign-in page answers like this, and then the cache should stand in.
      throw Unreachable(fmt::format(
          "{} sent no valid commit, checksum and size for {}. Check HF_ENDPOINT and any proxy.",
          settings_.endpoint, file));
    }
    found = {file, commit, etag, *bytes};
  });
  return found;
}

Listing Client::list(const std::string& revision) {
  const std::string what = "The list of files of " + id_;
  std::string body;
  const auto receive = [&](const Reply&, std::string_view bytes) {
    if (body.size() + bytes.size() > max_listing_bytes) {
      fail("{} is larger than the limit of {}. Download the model's file yourself.", what,
           human_bytes(max_listing_bytes));
    }
    body += bytes;
    return true;
  };
  retry(Patience::full, [&] {
    body.clear();
    const Reply reply = follow(
        {.url = fmt::format("{}/api/models/{}/revision/{}", settings_.endpoint, id_, revision),
         .stall_limit = settings_.stall_limit,
         .receive = receive});
    if (reply.status != 200) refuse(reply);
  });

  const std::string invalid = what + " is not valid. Check HF_ENDPOINT and any proxy.";
  Listing listing;
  try {
    const Json json = parse_json(body, what);
    listing.commit = json.at("sha").get<std::string>();
    for (const Json& sibling : json.at("siblings")) {
      auto file = sibling.at("rfilename").get<std::string>();
      if (is_file_name(file)) listing.files.push_back(std::move(file));
    }
  } catch (const Json::exception&) {
    throw Unreachable(invalid);
  } catch (const Error&) {
    throw Unreachable(invalid);
  }
  if (!is_commit(listing.commit)) throw Unreachable(invalid);
  return listing;
}

std::string Client::read(const RemoteFile& file, uint64_t offset, size_t length) {
  invariant(offset <= file.size && length <= file.size - offset, "a read leaves its file");
  std::string result;
  const uint64_t end = offset + length;
  uint64_t next = offset;
  // A server that ignores the range starts at 0.
  const Sink keep_wanted = [&](uint64_t at, std::string_view bytes) {
    if (at + bytes.size() <= next) return;
    result += bytes.substr(next - at);
    next = at + bytes.size();
  };
  const auto attempt = [&] {
    if (next < end) get(file, fmt::format("{}-{}", next, end - 1), next, end, keep_wanted);
  };
  retry(Patience::full, attempt, next);
  return result;
}

void Client::download(const RemoteFile& file, uint64_t offset, const Sink& sink) {
  const Sink advance = [&](uint64_t at, std::string_view bytes) {
    sink(at, bytes);
    offset = at + bytes.size();
  };
  const auto attempt = [&] {
    if (offset == file.size) return;
    get(file, offset == 0 ? "" : fmt::format("{}-", offset), offset, file.size, advance);
  };
  retry(Patience::full, attempt, offset);
}

std::string Client::url(const std::string& revision, const std::string& file) const {
  return fmt::format("{}/{}/resolve/{}/{}", settings_.endpoint, id_, revision, escape_path(file));
}

// Follows redirects to their end, or to a reply that suffices.
Reply Client::follow(Request request, const std::function<bool(const Reply&)>& suffices) {
  for (int redirects = 0; redirects <= max_redirects; ++redirects) {
    Reply reply = http_.send(request);
    if ((suffices && suffices(reply)) || reply.redirect.empty()) return reply;
    request.url = reply.redirect;
  }
  fail("{} redirected more than {} times. Check HF_ENDPOINT and any proxy.", settings_.endpoint,
       max_redirects);
}

// The count starts again whenever `reached` passes its best, so that a large file survives any
// number of drops, while a server that always restarts and always drops is given up.
void Client::retry(Patience patience, const std::function<void()>& attempt,
                   const uint64_t& reached) {
  uint64_t best = reached;
  for (int failures = 0;;) {
    try {
      return attempt();
    } catch (const Interrupted& failure) {
      if (reached > best) {
        best = reached;
        failures = 0;
        continue;
      }
      if (patience == Patience::quick || ++failures == max_attempts) throw;
      if (const auto* postponed = dynamic_cast<const Postponed*>(&failure)) {
        note_(fmt::format("The Hub is busy. Waiting {} s, as it asks.", postponed->delay.count()));
        std::this_thread::sleep_for(postponed->delay);
      } else {
        if (failures == 1) note_("A request to the Hub failed. Trying again.");
        std::this_thread::sleep_for(first_retry_delay * (1 << (failures - 1)));
      }
    }
  }
}

// One attempt at the bytes from `offset` to `end`. Each starts at the Hub, since the signed
// addresses that it redirects to expire.
void Client::get(const RemoteFile& file, std::string range, uint64_t offset, uint64_t end,
                 const Sink& sink) {
  std::optional<uint64_t> position;
  const auto receive = [&](const Reply& reply, std::string_view bytes) {
    if (!position) {
      position = reply.status == 206 ? offset : 0;
      if (reply.status == 206 &&
          !reply.header("content-range").starts_with(fmt::format("bytes {}-", offset))) {
        fail("{} sent the wrong part of {}. Check HF_ENDPOINT and any proxy.", settings_.endpoint,
             file.name);
      }
    }
    const std::string_view wanted = bytes.substr(0, end - *position);
    sink(*position, wanted);
    *position += wanted.size();
    return wanted.size() == bytes.size();
  };
  const Reply reply =
      follow({url(file.commit, file.name), std::move(range), settings_.stall_limit, receive});
  if (reply.status != 200 && reply.status != 206) refuse(reply);
  if (position != end) {
    throw Interrupted(fmt::format("{} sent only a part of {}. Run again to resume.",
                                  settings_.endpoint, file.name));
  }
}

void Client::refuse(const Reply& reply) const {
  const std::string& hub = settings_.endpoint;
  if (reply.status == 408 || reply.status == 429 || reply.status >= 500) {
    const auto delay = reply.retry_after();
    const std::string message = fmt::format(
        "{} {} (HTTP {}). Run again {}{}.", hub,
        reply.status == 429 ? "is limiting requests" : "is not working", reply.status,
        delay ? fmt::format("in {} s", delay->count()) : "later",
        reply.status == 429 && settings_.token.empty() ? ", or set HF_TOKEN for a higher limit"
                                                       : "");
    if (!delay) throw Interrupted(message);
    if (*delay > max_retry_after) throw Unreachable(message);
    throw Postponed(message, *delay);
  }

  const std::string code = reply.header("x-error-code");
  const std::string_view sign_in = settings_.token.empty()
                                       ? "set HF_TOKEN to a token that may read it"
                                       : "check that your token (HF_TOKEN or its file) may read it";
  if (code == "GatedRepo")
    fail("{0} is gated. Ask for access at {1}/{0}, and {2}.", id_, hub, sign_in);
  if (code == "RevisionNotFound") {
    fail("{0} no longer has the revision in use. Run `sluice pull` to find its newest.", id_);
  }
  if (code != "RepoNotFound" && reply.status == 401 && !settings_.token.empty()) {
    fail("{} did not accept your token for {}. Renew or remove HF_TOKEN or its file.", hub, id_);
  }
  if (code == "RepoNotFound" || reply.status == 401 || reply.status == 404) {
    fail("{} is not a folder here, and was not found on {}. Check the name; if it is private, {}.",
         id_, hub, sign_in);
  }
  if (reply.status == 403) {
    fail("{} refused access to {} (HTTP 403). Check the name and any proxy or mirror, and {}.", hub,
         id_, sign_in);
  }
  fail("{} answered HTTP {} for {}. Check HF_ENDPOINT and any proxy.", hub, reply.status, id_);
}

}  // namespace sluice::hub
