#include "formats/hub/hub_repository.h"

#include <algorithm>
#include <map>
#include <set>

#include "base/error.h"
#include "base/file.h"
#include "base/sizes.h"
#include "formats/hub/cache.h"
#include "formats/hub/client.h"
#include "formats/hub/download.h"
#include "formats/hub/gguf_choice.h"

namespace sluice::hub {
namespace {

namespace fs = std::filesystem;

constexpr const char* config_file = "config.json";
constexpr const char* weights_file = "model.safetensors";
constexpr const char* index_file = "model.safetensors.index.json";

bool is_weights(std::string_view file) {
  return file.ends_with(".safetensors") || file.ends_with(".gguf");
}

bool is_description(std::string_view file) {
  return file.find('/') == file.npos && (file.ends_with(".json") || file.ends_with(".jinja"));
}

class HubRepository final : public Repository {
 public:
  HubRepository(const Settings& settings, std::string id, std::string tag, HubOptions options)
      : id_(std::move(id)),
        tag_(std::move(tag)),
        options_(std::move(options)),
        cache_(settings.cache, id_),
        client_(settings, id_, options_.note),
        offline_by_choice_(settings.offline) {
    pin_commit();
    if (!tag_.empty() || !has_safetensors_model()) gguf_file_ = find_gguf();
    if (!gguf_file_ && outage_ && cache_.files(commit_).empty()) fail_uncached(name(), *outage_);
  }

  std::string name() const override { return tag_.empty() ? id_ : id_ + ":" + tag_; }
  std::optional<std::string> gguf_file() override { return gguf_file_; }

  std::optional<std::string> outage() const override { return outage_; }

  bool has(const std::string& file) override {
    if (cache_.has(commit_, file)) return true;
    try {
      return describe(file, holds_weights() && !fresh_ ? Patience::quick : Patience::full);
    } catch (const Unreachable& failure) {
      // Guessing would let an update finish without one of its files.
      if (fresh_) throw;
      fall_back_to_cache(failure);
      return false;
    }
  }

  uint64_t size(const std::string& file) override {
    const RemoteFile* remote = uncached(file);
    return remote ? remote->size : File(cache_.path(commit_, file)).size();
  }

  std::string read(const std::string& file, uint64_t offset, size_t length) override {
    if (const RemoteFile* remote = uncached(file)) return client_.read(*remote, offset, length);
    return File(cache_.path(commit_, file)).read(offset, length);
  }

  fs::path path(const std::string& file) override {
    if (const RemoteFile* remote = uncached(file)) {
      cache_.require_space(cache_.missing_bytes(*remote));
      download(client_, cache_, *remote, options_);
    }
    return cache_.path(commit_, file);
  }

  void fetch(std::span<const std::string> files) override {
    std::set<std::string> etags;
    uint64_t bytes = 0;
    for (const std::string& file : files) {
      const RemoteFile* remote = uncached(file);
      if (remote && etags.insert(remote->etag).second) {
        bytes = checked_add(bytes, cache_.missing_bytes(*remote), id_);
      }
    }
    if (!etags.empty()) {
      cache_.require_space(bytes);
      options_.note(fmt::format("Downloading {} of {}.", human_bytes(bytes), name()));
    }
    for (const std::string& file : files) path(file);
    if (fresh_) finish_update();
  }

 private:
  void pin_commit() {
    const std::optional<std::string> cached = cache_.main_commit();
    if (cached) commit_ = *cached;
    if (cached && !options_.refresh) return;
    try {
      resolve_main();
    } catch (const Unreachable& failure) {
      if (!cached) fail_uncached(name(), failure.what());
      fall_back_to_cache(failure);
    }
    // A first download has no older model to protect, and can be resumed at this commit.
    if (!cached) cache_.set_main_commit(commit_);
  }

  void resolve_main() {
    std::optional<RemoteFile> config;
    if (tag_.empty()) config = client_.describe("main", config_file, Patience::full);
    if (config) {
      commit_ = config->commit;
      described_[config_file] = config;
    } else {
      listing_ = client_.list("main");
      commit_ = listing_->commit;
    }
    fresh_ = true;
  }

  // refs/main moves last, once the new snapshot serves as well as the old one did.
  void finish_update() {
    const std::optional<std::string> old = cache_.main_commit();
    if (old == commit_) return;
    if (old && !gguf_file_) {
      for (const std::string& file : cache_.files(*old)) {
        if (is_description(file) && has(file)) path(file);
      }
    }
    cache_.set_main_commit(commit_);
  }

  // Many GGUF repositories have a config.json too, so it is the weights that decide.
  bool has_safetensors_model() {
    return has(config_file) &&
           (cache_.has(commit_, index_file) || has(weights_file) || has(index_file));
  }

  bool holds_weights() const { return std::ranges::any_of(cache_.files(commit_), is_weights); }

  std::optional<std::string> find_gguf() {
    if (!fresh_) {
      if (auto cached = find_cached_gguf()) return cached;
      if (outage_ && tag_.empty()) return std::nullopt;
      if (outage_) fail_uncached(name(), *outage_);
    }
    try {
      if (!listing_) listing_ = client_.list(commit_);
      // The tag may be newer than the cached commit.
      if (!fresh_ && !tag_.empty() && gguf_models(listing_->files, tag_).empty()) resolve_main();
    } catch (const Unreachable& failure) {
      if (!tag_.empty() || !cache_.has(commit_, config_file)) fail_uncached(name(), failure.what());
      fall_back_to_cache(failure);
      return std::nullopt;
    }
    if (tag_.empty() && gguf_models(listing_->files).empty()) return std::nullopt;
    return choose_gguf(listing_->files, id_, tag_);
  }

  // Pulling one tag moves refs/main, and leaves the other tags behind in older snapshots.
  std::optional<std::string> find_cached_gguf() {
    std::vector<std::string> commits = {commit_};
    if (!tag_.empty()) std::ranges::copy(cache_.commits(), std::back_inserter(commits));
    for (const std::string& commit : commits) {
      const std::vector<std::string> files = cache_.files(commit);
      if (gguf_models(files, tag_).empty()) continue;
      std::string model = choose_gguf(files, id_, tag_);
      if (!has_all_parts(files, model)) continue;
      commit_ = commit;
      return model;
    }
    return std::nullopt;
  }

  // Null if the commit has no such file. Asks the Hub at most once.
  const RemoteFile* describe(const std::string& file, Patience patience) {
    if (!described_.contains(file)) {
      // A pull asks again, which mends a marker that a faulty mirror caused.
      if (!fresh_ && cache_.known_absent(commit_, file)) return nullptr;
      if (outage_) throw Unreachable(*outage_);
      described_.emplace(file, client_.describe(commit_, file, patience));
      if (!described_[file]) cache_.mark_absent(commit_, file);
    }
    const std::optional<RemoteFile>& remote = described_[file];
    return remote ? &*remote : nullptr;
  }

  // A file that must exist: null if it is in the snapshot, and otherwise what to download.
  const RemoteFile* uncached(const std::string& file) {
    if (cache_.has(commit_, file)) return nullptr;
    const RemoteFile* remote = nullptr;
    try {
      remote = describe(file, Patience::full);
    } catch (const Unreachable& failure) {
      fail_uncached(fmt::format("{} of {}", file, id_), failure.what());
    }
    if (!remote) fail("{} has no file {}. Check that it is a model that Sluice runs.", id_, file);
    if (!cache_.has_blob(*remote)) return remote;
    cache_.link(*remote);
    return nullptr;
  }

  void fall_back_to_cache(const Unreachable& failure) {
    if (outage_) return;
    outage_ = failure.what();
    if (offline_by_choice_ && !options_.refresh) return;
    options_.note(fmt::format("Using the cached files of {}. {}", id_, *outage_));
  }

  [[noreturn]] static void fail_uncached(std::string_view what, std::string_view reason) {
    fail("{} is not in the cache. {}", what, reason);
  }

  std::string id_;
  std::string tag_;
  HubOptions options_;
  Cache cache_;
  Client client_;
  bool offline_by_choice_;

  std::string commit_;
  bool fresh_ = false;                 // the commit came from the Hub, not from refs/main
  std::optional<std::string> outage_;  // why the Hub is not asked again
  std::optional<Listing> listing_;
  std::map<std::string, std::optional<RemoteFile>> described_;
  std::optional<std::string> gguf_file_;
};

}  // namespace

std::unique_ptr<Repository> open_hub_repository(std::string id, std::string tag,
                                                HubOptions options) {
  return std::make_unique<HubRepository>(read_settings(), std::move(id), std::move(tag),
                                         std::move(options));
}

}  // namespace sluice::hub
