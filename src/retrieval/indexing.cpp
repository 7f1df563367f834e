#include "retrieval/indexing.h"

#include <sys/stat.h>

#include <set>

#include "base/digest.h"
#include "base/error.h"
#include "retrieval/draft.h"
#include "retrieval/source_folders.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

std::string digest_of(const Document& document) {
  const Digest digest = Digest().then_all(document.text).then_all(document.source_lines);
  return fmt::format("{:016x}{:016x}", digest.high, digest.low);
}

// A link to a file keeps its own name, by which the user knows it.
fs::path full_path(const fs::path& path) {
  const fs::path absolute = fs::absolute(path);
  std::error_code error;
  const fs::path full =
      fs::is_directory(absolute, error)
          ? fs::canonical(absolute, error)
          : fs::weakly_canonical(absolute.parent_path(), error) / absolute.filename();
  return error ? absolute : full;
}

// Also of a link that leads nowhere.
fs::path target_of(const fs::path& link) {
  std::error_code error;
  const fs::path target = fs::read_symlink(link, error);
  return error ? link : (link.parent_path() / target).lexically_normal();
}

// The index is copied only once something is found to have changed.
class Update {
 public:
  Update(const fs::path& out, const Indexing& indexing)
      : out_(out), indexing_(indexing), draft_(checked(out), [&] {
          indexing.on_note(fmt::format("Waiting for another update of {}.", out.string()));
        }) {
    is_new_ = !fs::exists(out) || fs::is_empty(out);
    if (is_new_) return;
    const std::unique_ptr<Database> old = open_index(out);
    // Also if there proves to be nothing to update.
    chmod(out.c_str(), 0600);
    embedder_ = index_setting(*old, "embedder");
    stored_folders_ = index_setting(*old, "folders");
    folders_ = folders_from(stored_folders_);
    auto rows = old->prepare("SELECT path, id, stamp, digest FROM files");
    for (bool more = rows.run(); more; more = rows.next())
      known_[std::string(rows.bytes(0))] = {rows.integer(1), std::string(rows.bytes(2)),
                                            std::string(rows.bytes(3))};
  }

  const std::string& stored_embedder() const { return embedder_; }

  void read(const std::vector<std::string>& paths) {
    // A folder that is named for the first time may hold a mount point that was never noted.
    const SourceFolders before = folders_;
    std::set<std::string> files = files_named(paths);
    std::map<fs::path, size_t> absent;
    for (const auto& [path, file] : known_) {
      if (files.contains(path)) continue;
      if (is_behind_skipped_link(path)) {
        remove(file);
      } else if (stamp_of(path).empty()) {
        const std::optional<fs::path> folder =
            indexing_.prunes ? std::nullopt : unreachable_folder_of(path, before);
        if (folder) ++absent[*folder];
        if (!folder) remove(file);
      } else if (stamp_of(path) == file.stamp || !is_diverted(path)) {
        files.insert(path);
      } else {
        ++summary_.kept;
      }
    }
    constexpr size_t max_notes = 10;
    size_t notes = 0;
    for (const auto& [folder, count] : absent) {
      summary_.kept += count;
      folders_.add_absent(folder);
      if (++notes > max_notes) continue;
      indexing_.on_note(
          fmt::format("{} is absent or cannot be read, so the index keeps its {} file{}. If it is "
                      "gone for good, run `sluice index` with --prune.",
                      folder.string(), with_commas(count), count == 1 ? "" : "s"));
    }
    if (folders_.text() != stored_folders_) {
      writer();
      set_index_setting(*database_, "folders", folders_.text());
    }
    size_t done = 0;
    for (const std::string& path : files) {
      check(path);
      indexing_.on_progress("files read", ++done, files.size());
    }
  }

  IndexSummary finish(Encoder* embedder) {
    if (embedder && (writer_ || embedder->name() != embedder_)) writer().embed(*embedder);
    if (!embedder && !embedder_.empty()) writer().set_embedder("");
    if (writer_ || is_new_) {
      writer().finish();
      writer_.reset();
      database_.reset();
      draft_.publish();
    }
    const std::unique_ptr<Database> result = open_index(out_);
    summary_.files = result->integer("SELECT count(*) FROM files");
    summary_.passages = result->integer("SELECT count(*) FROM passages");
    return summary_;
  }

 private:
  struct KnownFile {
    int64_t id;
    std::string stamp;
    std::string digest;
  };

  static fs::path checked(const fs::path& out) {
    if (std::error_code ignored;
        out.filename().empty() || (fs::exists(out, ignored) && !fs::is_regular_file(out, ignored)))
      fail("--out must name a file, such as docs.index, but \"{}\" is not one.", out.string());
    return out;
  }

  std::set<std::string> files_named(const std::vector<std::string>& paths) {
    const OnSkip on_skip = [&](const std::string& path, const std::string& reason) {
      std::error_code ignored;
      if (folders_.has_link(path)) return;
      if (fs::is_symlink(path, ignored) && fs::exists(path, ignored)) skipped_links_.insert(path);
      indexing_.on_skip(path, reason);
    };
    for (const std::string& given : paths) {
      std::error_code ignored;
      if (fs::is_symlink(given, ignored) && fs::is_regular_file(given, ignored))
        folders_.add_link(full_path(given));
    }
    std::set<std::string> files;
    for (const std::string& given : paths) {
      const std::string path = given.empty() ? "" : full_path(given).string();
      std::error_code ignored;
      if (fs::is_directory(path, ignored)) {
        folders_.add(path);
        for (const fs::path& file : files_under(path, on_skip)) {
          files.insert(file);
          folders_.add_mounts_above(file, path);
        }
      } else if (fs::is_regular_file(path, ignored)) {
        folders_.add_parent_of(path);
        files.insert(path);
      } else if (path.empty() || !(is_known(path) || is_known(target_of(path)))) {
        fail("\"{}\" is not a file or a folder. Check its name.", given);
      }
    }
    files.erase(full_path(out_));
    return files;
  }

  SourceFolders folders_from(std::string_view stored) {
    return {
        stored, [this](const fs::path& folder) {
          const auto [entry, is_new] =
              lacks_its_files_.try_emplace(folder, !indexing_.prunes && is_known(folder));
          const std::string start = folder / "";
          for (auto file = known_.lower_bound(start);
               is_new && entry->second && file != known_.end() && file->first.starts_with(start);
               ++file)
            entry->second = stamp_of(file->first).empty();
          return entry->second;
        }};
  }

  bool is_behind_skipped_link(fs::path path) const {
    while (path.has_relative_path() && !skipped_links_.contains(path)) path = path.parent_path();
    return path.has_relative_path();
  }

  // Whether a link that the user has not named now leads elsewhere from a file's path. If so, it
  // says so.
  bool is_diverted(const fs::path& file) const {
    if (full_path(file) == file)
      return !folders_.has_link(file) && skips_link(file, file.parent_path(), indexing_.on_skip);
    indexing_.on_skip(
        file, fmt::format("{} now lies behind a link. Name it to have it read.", file.string()));
    return true;
  }

  // As a file, or as a folder of some.
  bool is_known(const fs::path& path) const {
    const std::string folder = path / "";
    const auto next = known_.lower_bound(folder);
    return known_.contains(path) || (next != known_.end() && next->first.starts_with(folder));
  }

  // Nothing if the file is surely deleted.
  std::optional<fs::path> unreachable_folder_of(const fs::path& file,
                                                const SourceFolders& folders) const {
    std::error_code ignored;
    if (!fs::status_known(fs::status(file, ignored))) return file.parent_path();
    // A link stays, while the file that it leads to is on the absent drive.
    if (fs::is_symlink(file, ignored) && !fs::exists(file, ignored))
      return folders.absent_folder_of(target_of(file));
    return folders.absent_folder_of(file);
  }

  IndexWriter& writer() {
    if (writer_) return *writer_;
    if (!is_new_) draft_.copy_original();
    return writer_.emplace(database_.emplace(draft_.path(), true, out_), is_new_,
                           indexing_.on_progress);
  }

  void remove(const KnownFile& file) {
    writer().remove(file.id);
    ++summary_.removed;
  }

  void check(const std::string& path) {
    const auto found = known_.find(path);
    const KnownFile* old = found == known_.end() ? nullptr : &found->second;
    const std::string stamp = stamp_of(path);
    if (old && old->stamp == stamp) return;
    Document document;
    try {
      document = open_document(path, indexing_.on_progress);
    } catch (const Error& error) {
      const bool keeps = old && !indexing_.prunes;
      indexing_.on_skip(
          path, error.what() +
                    std::string(keeps ? " The index keeps its earlier text, unless you add --prune."
                                      : ""));
      if (keeps) ++summary_.kept;
      if (old && !keeps) remove(*old);
      return;
    }
    const std::string digest = digest_of(document);
    if (old && old->digest == digest) return writer().set_stamp(old->id, stamp);
    if (old) writer().remove(old->id);
    writer().add(document, stamp, digest);
    ++(old ? summary_.changed : summary_.added);
  }

  fs::path out_;
  const Indexing& indexing_;
  Draft draft_;
  bool is_new_;
  std::string embedder_;
  std::map<std::string, KnownFile> known_;
  std::string stored_folders_;
  SourceFolders folders_ = folders_from("");
  std::map<fs::path, bool> lacks_its_files_;
  std::set<fs::path> skipped_links_;
  std::optional<Database> database_;
  std::optional<IndexWriter> writer_;
  IndexSummary summary_;
};

}  // namespace

std::string stamp_of(const fs::path& path) {
  struct stat status = {};
  if (stat(path.c_str(), &status) != 0 || !S_ISREG(status.st_mode)) return "";
  // A program can set the time of modification back, but not that of the last change.
  return fmt::format("{} {} {}.{:09} {}.{:09}", status.st_ino, status.st_size,
                     status.st_mtim.tv_sec, status.st_mtim.tv_nsec, status.st_ctim.tv_sec,
                     status.st_ctim.tv_nsec);
}

IndexSummary update_index(const fs::path& out, const std::vector<std::string>& paths,
                          const Indexing& indexing) {
  Update update(out, indexing);
  Encoder* embedder = indexing.embedder(update.stored_embedder());
  update.read(paths);
  return update.finish(embedder);
}

void embed_index(const fs::path& path, Encoder& embedder, const Indexing& indexing) {
  Update(path, indexing).finish(&embedder);
}

std::shared_ptr<Index> index_in_memory(std::span<const Document> documents, Encoder* embedder,
                                       const OnProgress& progress, Profile* profile) {
  auto database = std::make_unique<Database>("", true, "The documents' index");
  IndexWriter writer(*database, true, progress);
  for (const Document& document : documents) {
    Timed timed(profile, MemoryStep::prepare, "split_and_count");
    timed.bytes = document.text.size();
    writer.add(document);
    if (documents.size() > 1)
      progress("files indexed", &document - documents.data() + 1, documents.size());
  }
  if (embedder) {
    const ModelServes serves(profile, MemoryStep::prepare);
    writer.embed(*embedder);
  }
  const Timed timed(profile, MemoryStep::prepare, "write_postings");
  writer.finish();
  return std::make_shared<Index>(std::move(database));
}

}  // namespace sluice
