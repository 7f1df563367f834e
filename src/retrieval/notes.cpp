#include "retrieval/notes.h"

#include "base/strings.h"
#include "base/utf8.h"
#include "retrieval/passages.h"

namespace sluice {
namespace {

namespace fs = std::filesystem;

constexpr size_t least_chunk_tokens = 32;

// More than a token has on average, in any text.
constexpr size_t bytes_a_token = 8;
constexpr size_t bytes_between_reports = size_t{4} << 20;

class NoteTaker {
 public:
  NoteTaker(Inquiry& inquiry, Session& session, std::optional<size_t> budget)
      : inquiry_(inquiry), session_(session), note_tokens_(note_tokens(inquiry.context(), budget)) {
    // A step has the old notes, a chunk and the new notes.
    const size_t taken = step_for("").prompt.size() + 2 * note_tokens_ + least_chunk_tokens / 2;
    if (taken + least_chunk_tokens > inquiry.context()) {
      throw PromptTooLong(fmt::format(
          "Notes of {} tokens leave no room for the text. Raise --context or lower --budget.",
          with_commas(note_tokens_)));
    }
    chunk_tokens_ = std::min(most_chunk_tokens, inquiry.context() - taken);
  }

  void add(std::string_view text) {
    while (!text.empty()) {
      const size_t length = character_start(text, bytes_a_token * chunk_tokens_);
      unread_ += text.substr(0, length);
      text.remove_prefix(length);
      while (unread_.size() > bytes_a_token * chunk_tokens_) read_chunk();
    }
  }

  std::string finish() {
    while (!trimmed(unread_).empty()) read_chunk();
    session_.progress("bytes noted", done_, done_);
    return notes_;
  }

  uint64_t total_bytes = 0;  // zero if it is not known

 private:
  size_t tokens_of(std::string_view text) const { return inquiry_.tokenizer().encode(text).size(); }

  Request step_for(std::string_view chunk) const {
    return inquiry_.aside(
        fmt::format(
            "Next part of a long text:\n{}\n\nNotes on its earlier parts:\n{}\n\nQuestion: {}\n\n"
            "Write new notes. Keep what the earlier notes say about the question, and add "
            "what this part says about it.",
            chunk, notes_.empty() ? "None yet." : notes_, inquiry_.question),
        note_tokens_);
  }

  // Text can take more tokens than it was written in.
  size_t fitting_length(std::string_view text, size_t most_tokens) const {
    size_t length = natural_cut(text, bytes_a_token * most_tokens);
    for (size_t tokens = 0; (tokens = tokens_of(text.substr(0, length))) > most_tokens;)
      length = natural_cut(text, length * most_tokens / tokens);
    return length;
  }

  void report(uint64_t done) {
    session_.progress("bytes noted", done, total_bytes > 0 ? std::max(total_bytes, done + 1) : 0);
  }

  void read_chunk() {
    report(done_);
    const size_t length = fitting_length(unread_, chunk_tokens_);
    std::string notes;
    // Reading the notes applies the memory, and writing them prepares the next.
    const ModelServes serves(session_.profile, MemoryStep::apply);
    Request step = step_for(std::string_view(unread_).substr(0, length));
    const size_t tokens = step.prompt.size();
    session_.run(std::move(step), [&](const Event& event) {
      if (!event.output) report(done_ + length * std::min(event.tokens_read, tokens) / tokens);
      if (event.output) notes += event.output->text;
      if (event.output && session_.profile) session_.profile->lend_model_to(MemoryStep::prepare);
      return true;
    });
    if (!trimmed(notes).empty())
      notes_ = trimmed(notes.substr(0, fitting_length(notes, note_tokens_)));
    unread_.erase(0, length);
    done_ += length;
  }

  Inquiry& inquiry_;
  Session& session_;
  size_t note_tokens_;
  size_t chunk_tokens_ = 0;
  std::string notes_;
  std::string unread_;
  uint64_t done_ = 0;
};

}  // namespace

void answer_from_notes(Inquiry& inquiry, Session& session, std::optional<size_t> budget) {
  NoteTaker taker(inquiry, session, budget);
  for (const Document& document : inquiry.documents) taker.total_bytes += document.text.size();
  // A file is first read without the model, so that a bad one does not come out after an hour.
  std::vector<fs::path> files;
  bool has_stream = false;
  uint64_t checked = 0;
  const OnProgress progress = std::bind_front(&Session::progress, &session);
  const OnSkip on_skip = skip_teller(std::bind_front(&Session::tell, &session));
  for_each_file(inquiry.paths, on_skip, [&](const fs::path& path, bool) {
    uint64_t bytes = 0;
    if (std::error_code ignored; path == "-" || fs::is_other(path, ignored)) {
      has_stream = true;
    } else {
      stream_document(
          path,
          [&](std::string_view piece) {
            bytes += piece.size();
            if (taker.total_bytes + bytes >= checked + bytes_between_reports)
              progress("bytes checked", checked = taker.total_bytes + bytes, 0);
          },
          progress);
    }
    files.push_back(path);
    taker.total_bytes += bytes;
  });
  if (has_stream) taker.total_bytes = 0;

  for (const Document& document : inquiry.documents) {
    taker.add(document.text);
    taker.add("\n\n");
  }
  for (const fs::path& path : files) {
    stream_document(path, [&](std::string_view piece) { taker.add(piece); }, progress);
    taker.add("\n\n");
  }
  session.answer(inquiry.request_with(fmt::format(
      "Answer the question from these notes on a long text.\n\n{}\n\nQuestion: ", taker.finish())));
}

}  // namespace sluice
