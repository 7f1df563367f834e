#include "retrieval/index_writer.h"

#include <algorithm>
#include <bit>

#include "memory/entries.h"
#include "retrieval/passages.h"

namespace sluice {

namespace {

// A log of ids has millions of terms, which would take gigabytes to hold and seconds to let go.
constexpr size_t max_held_terms = size_t{1} << 19;
constexpr size_t bytes_between_reports = size_t{256} << 10;
constexpr size_t terms_between_reports = 8192;

}  // namespace

IndexWriter::IndexWriter(const Database& database, bool is_new, OnProgress progress)
    : database_(database), progress_(std::move(progress)) {
  // A failure throws the whole file away, so it needs no journal.
  database.execute(
      "PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA secure_delete = ON; BEGIN");
  if (is_new) create_index_tables(database);
  lengths_ = passage_lengths(database);
  removed_.resize(lengths_.size());
  for (uint32_t number = lengths_.size(); number-- > 0;) {
    if (lengths_[number] == 0) free_numbers_.push_back(number);
  }
}

void IndexWriter::remove(int64_t file) {
  auto rows = database_.prepare("SELECT id FROM passages WHERE file = ? ORDER BY id DESC");
  for (bool more = rows.run(file); more; more = rows.next()) {
    const auto number = static_cast<size_t>(rows.integer(0));
    if (number >= removed_.size()) database_.fail_damaged();
    removed_[number] = true;
    lengths_[number] = 0;
    free_numbers_.push_back(number);
  }
  for (const char* sql :
       {"DELETE FROM embeddings WHERE passage IN (SELECT id FROM passages WHERE file = ?)",
        "DELETE FROM passages WHERE file = ?", "DELETE FROM files WHERE id = ?"})
    database_.prepare(sql).run(file);
}

uint32_t IndexWriter::free_number() {
  if (free_numbers_.empty()) {
    lengths_.push_back(0);
    return lengths_.size() - 1;
  }
  const uint32_t number = free_numbers_.back();
  free_numbers_.pop_back();
  return number;
}

void IndexWriter::add(const Document& document, std::string_view stamp, std::string_view digest) {
  database_.prepare("INSERT INTO files VALUES (NULL, ?, ?, ?)").run(document.name, stamp, digest);
  const int64_t file = database_.integer("SELECT last_insert_rowid()");
  auto insert = database_.prepare("INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?)");
  const uint64_t total = document.text.size();
  uint64_t done = 0;
  uint64_t reported = 0;
  const auto report = [&](auto...) { progress_("bytes indexed", reported = done, total); };
  for (const Passage& passage : passages_of(document)) {
    if (done - reported >= bytes_between_reports) report();
    if (added_.size() >= max_held_terms) write_postings(report);
    done += passage.text.size();
    std::vector<std::string> terms = analyzer_.terms(passage.text);
    if (terms.empty()) continue;
    const uint32_t number = free_number();
    lengths_[number] = terms.size();
    insert.run(number, file, passage.start_line, passage.end_line, passage.page, passage.text);
    for (std::string& term : terms) {
      std::vector<Posting>& postings = added_[std::move(term)];
      if (postings.empty() || postings.back().passage != number) postings.push_back({number, 0});
      ++postings.back().count;
    }
  }
  if (reported > 0) progress_("bytes indexed", total, total);
}

void IndexWriter::set_stamp(int64_t file, std::string_view stamp) {
  database_.prepare("UPDATE files SET stamp = ? WHERE id = ?").run(stamp, file);
}

void IndexWriter::set_embedder(const std::string& name) {
  if (index_setting(database_, "embedder") != name) database_.execute("DELETE FROM embeddings");
  set_index_setting(database_, "embedder", name);
}

void IndexWriter::embed(Encoder& embedder) {
  constexpr size_t together = 16;
  set_embedder(embedder.name());
  std::vector<int64_t> missing;
  auto rows =
      database_.prepare("SELECT id FROM passages WHERE id NOT IN (SELECT passage FROM embeddings)");
  for (bool more = rows.run(); more; more = rows.next()) missing.push_back(rows.integer(0));
  auto text_of = database_.prepare("SELECT text FROM passages WHERE id = ?");
  auto insert = database_.prepare("INSERT INTO embeddings VALUES (?, ?, ?)");
  for (size_t done = 0; done < missing.size();) {
    std::vector<std::string> texts;
    for (size_t i = done; i < std::min(done + together, missing.size()); ++i)
      texts.emplace_back(text_of.run(missing[i]) ? text_of.bytes(0) : "");
    for (std::vector<float>& vector : embedder.embed(texts).vectors) {
      normalise(vector);
      std::string codes(vector.size(), '\0');
      const float step =
          encode_entry(vector, Rounding::nearest, reinterpret_cast<int8_t*>(codes.data()));
      insert.run(missing[done++], std::bit_cast<uint32_t>(step), Blob{codes});
    }
    progress_("passages embedded", done, missing.size());
  }
}

void IndexWriter::write_postings(const std::function<void(size_t, size_t)>& report) {
  std::vector<std::string> terms;
  terms.reserve(added_.size());
  for (const auto& [term, postings] : added_) terms.push_back(term);
  if (std::ranges::count(removed_, true) > 0) {
    auto rows = database_.prepare("SELECT term, postings FROM terms");
    size_t seen = 0;
    for (bool more = rows.run(); more; more = rows.next()) {
      if (++seen % terms_between_reports == 0) report(0, terms.size() + 1);
      if (std::ranges::any_of(decode_postings(database_, rows.bytes(1), removed_.size()),
                              [&](const Posting& posting) { return removed_[posting.passage]; }))
        terms.emplace_back(rows.bytes(0));
    }
  }
  std::ranges::sort(terms);
  terms.erase(std::unique(terms.begin(), terms.end()), terms.end());

  auto stored = database_.prepare("DELETE FROM terms WHERE term = ? RETURNING postings");
  auto insert = database_.prepare("INSERT INTO terms VALUES (?, ?)");
  size_t done = 0;
  for (const std::string& term : terms) {
    if (++done % terms_between_reports == 0) report(done, terms.size());
    std::vector<Posting> postings = std::move(added_[term]);
    for (bool more = stored.run(term); more; more = stored.next()) {
      std::ranges::copy_if(decode_postings(database_, stored.bytes(0), removed_.size()),
                           std::back_inserter(postings),
                           [&](const Posting& posting) { return !removed_[posting.passage]; });
    }
    if (!std::ranges::is_sorted(postings)) std::ranges::sort(postings);
    if (!postings.empty()) insert.run(term, Blob{encode_postings(postings)});
  }
  if (done >= terms_between_reports) report(done, done);
  added_.clear();
  removed_.assign(lengths_.size(), false);
}

void IndexWriter::finish() {
  write_postings([&](size_t done, size_t total) { progress_("terms written", done, total); });
  set_passage_lengths(database_, lengths_);
  database_.execute("COMMIT");
}

}  // namespace sluice
