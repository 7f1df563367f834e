#include "engine/disk_cache.h"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cstring>
#include <memory>
#include <nlohmann/json.hpp>
#include <utility>

#include "base/error.h"
#include "base/file.h"
#include "formats/json.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

// Only this subfolder is ever listed or emptied, whatever else the user keeps beside it.
constexpr auto subfolder = "prefixes";

constexpr auto limit_file = "sluice-cache.json";
constexpr uint64_t default_limit = uint64_t{8} << 30;

struct Header {
  std::array<char, 8> magic = {'S', 'L', 'U', 'I', 'C', 'E', 'K', 'V'};
  uint32_t version = 1;
  uint32_t band;
  uint64_t pages;
  uint64_t page_bytes;
  Digest prefix;
  std::array<Token, page_slots> tokens;

  Header(const DiskCache::Entry& entry, size_t page_count, size_t bytes)
      : band(entry.band), pages(page_count), page_bytes(bytes), prefix(entry.prefix) {
    std::ranges::copy(entry.tokens, tokens.begin());
  }
  Digest digest() const { return Digest().then_all(std::span(this, 1)); }
  bool operator==(const Header&) const = default;
};
static_assert(std::has_unique_object_representations_v<Header>);

// A little below the limit, so that the folder is not listed again for every block.
uint64_t after_trimming(uint64_t limit) { return limit - limit / 16; }

using Stream = std::unique_ptr<FILE, int (*)(FILE*)>;

Stream open_stream(const fs::path& path, int flags, const char* mode) {
  const int descriptor = open(path.c_str(), flags | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK, 0600);
  return {descriptor < 0 ? nullptr : fdopen(descriptor, mode), std::fclose};
}

bool read(const Stream& stream, void* to, size_t size) {
  return std::fread(to, size, 1, stream.get()) == 1;
}

bool write(const Stream& stream, const void* from, size_t size) {
  return std::fwrite(from, size, 1, stream.get()) == 1;
}

// Nothing if the file is missing or damaged.
std::optional<uint64_t> stored_limit(const fs::path& folder) {
  try {
    const Json stored = parse_json(read_file(folder / limit_file, 4096), limit_file);
    if (stored.contains("bytes") && stored["bytes"].is_number_unsigned() && stored["bytes"] > 0)
      return stored["bytes"].get<uint64_t>();
  } catch (const Error&) {
    return std::nullopt;
  }
  return std::nullopt;
}

// A failure shows when a block is written, and a torn file only counts as missing.
void store_limit(const fs::path& folder, uint64_t bytes) {
  const std::string text =
      Json{{"format", "sluice-cache"}, {"version", 1}, {"bytes", bytes}}.dump() + "\n";
  if (const Stream stream = open_stream(folder / limit_file, O_WRONLY | O_CREAT | O_TRUNC, "wb"))
    write(stream, text.data(), text.size());
}

}  // namespace

void DiskCache::prepare(const fs::path& folder) {
  const fs::path ours = folder / subfolder;
  std::error_code error;
  if (fs::create_directories(folder, error)) fs::permissions(folder, fs::perms::owner_all, error);
  if (!error) fs::create_directory(ours, error);
  // The first write will say so, and answers need no disk.
  if (error.value() == ENOSPC || error.value() == EDQUOT) return;
  struct stat status = {};
  if (!error && (lstat(ours.c_str(), &status) != 0 || !S_ISDIR(status.st_mode) ||
                 status.st_uid != geteuid())) {
    fail("{} is not a folder of your own. Choose another --cache-dir.", ours.string());
  }
  if (!error) fs::permissions(ours, fs::perms::owner_all, error);
  if (error)
    fail("Cannot use {}: {}. Choose another --cache-dir.", folder.string(), error.message());
}

DiskCache::DiskCache(Settings settings, Digest model, size_t layers, PageStore& store)
    : settings_(std::move(settings)),
      limit_(settings_.limit > 0 ? settings_.limit
                                 : stored_limit(settings_.folder).value_or(default_limit)),
      model_(model),
      store_(store),
      page_(store.layout().bytes) {
  if (capacity() < layers) {
    fail(
        "The cache folder's limit is {}, too small for one block of this model. Give a "
        "--cache-size such as 4GiB.",
        human_bytes(limit_));
  }
  prepare(settings_.folder);
  if (settings_.limit > 0) store_limit(settings_.folder, limit_);
  trim();
}

std::vector<Digest> DiskCache::prefixes(std::span<const Token> tokens, Digest salt) const {
  const Digest start = salt == Digest() ? model_ : model_.then(salt.high).then(salt.low);
  std::vector<Digest> digests;
  for (; tokens.size() >= page_slots; tokens = tokens.subspan(page_slots)) {
    const Digest before = digests.empty() ? start : digests.back();
    digests.push_back(before.then_all(tokens.first(page_slots)));
  }
  return digests;
}

fs::path DiskCache::path_of(const Entry& entry) const {
  return settings_.folder / subfolder /
         fmt::format("{:016x}{:016x}-{}.kv", entry.prefix.high, entry.prefix.low, entry.band);
}

size_t DiskCache::capacity() const {
  return after_trimming(limit_) / (page_.size() + sizeof(Header) + sizeof(Digest));
}

bool DiskCache::has(const Entry& entry) const {
  const fs::path path = path_of(entry);
  return access(path.c_str(), F_OK) == 0 && !undeletable_.contains(path);
}

bool DiskCache::load(const Entry& entry, std::span<const PageId> pages) {
  const Header expected(entry, pages.size(), page_.size());
  const Stream stream = open_stream(path_of(entry), O_RDONLY, "rb");
  Header header = expected;
  bool good = stream && read(stream, &header, sizeof header) && header == expected;
  Digest checksum = expected.digest();
  for (const PageId page : pages) {
    good = good && read(stream, page_.data(), page_.size());
    if (!good) break;
    checksum = checksum.then(page_);
    store_.import_page(page, page_);
  }
  Digest stored;
  if (good && read(stream, &stored, sizeof stored) && stored == checksum) return true;
  if (unlink(path_of(entry).c_str()) != 0 && errno != ENOENT) undeletable_.insert(path_of(entry));
  return false;
}

// There is no temporary name and no fsync, since a torn file fails its checksum.
bool DiskCache::save(const Entry& entry, std::span<const PageId> pages) {
  if (access(path_of(entry).c_str(), F_OK) == 0) return true;
  // Deleting the folder is the plain way to empty it, also while we run.
  mkdir(settings_.folder.c_str(), 0700);
  mkdir((settings_.folder / subfolder).c_str(), 0700);
  const Stream stream = open_stream(path_of(entry), O_WRONLY | O_CREAT | O_EXCL, "wb");
  if (!stream && errno == EEXIST) return true;
  const Header header(entry, pages.size(), page_.size());
  bool good = stream && write(stream, &header, sizeof header);
  Digest checksum = header.digest();
  for (size_t i = 0; good && i < pages.size(); ++i) {
    store_.export_page(pages[i], page_);
    checksum = checksum.then(page_);
    good = write(stream, page_.data(), page_.size());
  }
  if (good && write(stream, &checksum, sizeof checksum) && std::fflush(stream.get()) == 0) {
    bytes_ += sizeof header + pages.size() * page_.size() + sizeof checksum;
    return true;
  }
  const std::string reason = std::strerror(errno);
  unlink(path_of(entry).c_str());
  if (!std::exchange(has_warned_, true) && settings_.note) {
    settings_.note(fmt::format("Cannot write to {}: {}. Prompts may be read again after a restart.",
                               settings_.folder.string(), reason));
  }
  return false;
}

void DiskCache::refresh(std::span<const Entry> entries) {
  // A block is of no use without those before it, so it must look older.
  auto time = fs::file_time_type::clock::now();
  std::error_code ignored;
  for (const Entry& entry : entries)
    fs::last_write_time(path_of(entry), time -= std::chrono::microseconds(1), ignored);
  if (bytes_ > limit_) trim();
}

void DiskCache::trim() {
  std::vector<std::tuple<fs::file_time_type, fs::path, uint64_t>> files;
  std::error_code error;
  bytes_ = 0;
  for (fs::directory_iterator file(settings_.folder / subfolder, error), end; file != end;
       file.increment(error)) {
    const uint64_t size = file->file_size(error);
    if (error || file->path().extension() != ".kv") continue;
    files.emplace_back(file->last_write_time(error), file->path(), size);
    bytes_ += size;
  }
  // Another process may have set a new limit. A folder that states none is taken to be within
  // its own, with room to spare.
  const std::optional<uint64_t> stored = stored_limit(settings_.folder);
  limit_ = stored.value_or(settings_.limit > 0 ? limit_ : std::max(limit_, bytes_ + bytes_ / 8));
  if (!stored) store_limit(settings_.folder, limit_);
  if (bytes_ <= limit_) return;

  std::ranges::sort(files);
  for (const auto& [time, path, size] : files) {
    if (bytes_ <= after_trimming(limit_)) break;
    fs::remove(path, error);
    bytes_ -= size;
  }
}

}  // namespace sluice
