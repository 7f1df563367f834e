#include "retrieval/citing.h"

#include <algorithm>

#include "base/utf8.h"
#include "retrieval/analyzer.h"
#include "retrieval/passages.h"

namespace sluice {
namespace {

// Each may make the model read its prompt again.
constexpr size_t max_searches = 16;

constexpr size_t opening_passages = 5;

// A chat template's, between a question and its answer.
constexpr size_t template_tokens = 8;

std::string entry_of(const Passage& passage, size_t number) {
  const std::string name = std::filesystem::path(passage.path).filename();
  return fmt::format("[{}] {}\n{}\n\n", number, whole_characters(name), passage.text);
}

// Takes about a quarter off the end that has less to do with the question.
void shorten(std::string& text, const std::string& question) {
  Analyzer analyzer;
  const auto relevance = [&, asked = analyzer.terms(question)](const std::string& part) {
    const std::vector<std::string> terms = analyzer.terms(part);
    return std::ranges::count_if(asked, [&](const std::string& term) {
      return !is_stop_word(term) && std::ranges::count(terms, term) > 0;
    });
  };
  const std::string head = text.substr(0, natural_cut(text, text.size() * 3 / 4));
  const std::string tail = text.substr(natural_cut(text, text.size() / 4));
  text = relevance(tail) > relevance(head) ? tail : head;
}

// The request goes on with an answer that has these tokens so far. Nothing if it has no room.
std::optional<Request> resumed(Request request, std::span<const Token> answer) {
  if (request.max_tokens <= answer.size()) return std::nullopt;
  request.prompt.insert(request.prompt.end(), answer.begin(), answer.end());
  request.resumed = answer.size();
  request.max_tokens -= answer.size();
  if (!request.prefill.droppable.empty()) request.prefill.droppable.resize(request.prompt.size());
  return request;
}

// Writes an answer a sentence at a time, and starts the engine again when the passages change.
class Writer {
 public:
  Writer(Inquiry& inquiry, Session& session, const Citing& citing, std::vector<Passage> first)
      : inquiry_(inquiry), session_(session), citing_(citing), first_(std::move(first)) {}

  void write() {
    next_ = with_passages(inquiry_, session_, first_, citing_.budget);
    while (next_) {
      Request request = *std::exchange(next_, {});
      prompt_.assign(request.prompt.begin(), request.prompt.end() - request.resumed);
      request.wants_logprobs |= citing_.trigger == Trigger::flare;
      if (citing_.trigger == Trigger::dragin) {
        request.wants_entropy = true;
        request.glimpse = Glimpse::attention;
        // A slot of the last layer must be a position.
        request.prefill = {};
      }
      session_.run(std::move(request), [this](const Event& event) { return take(event); });
    }
  }

 private:
  bool take(const Event& event) {
    if (!event.output) {
      if (answer_.empty()) session_.show(event);
      return true;
    }
    draft_.push_back(event);
    const bool is_final =
        citing_.trigger == Trigger::sentence || is_rewritten_ || searches_ == max_searches;
    if (is_final) accept(draft_.size());
    if (!ends_sentence(inquiry_.tokenizer(), draft_)) return true;
    if (const std::optional<Doubt> doubt = doubt_now()) {
      accept(doubt->from);
      search(doubt->query);
    }
    if (!next_) accept(draft_.size());
    is_rewritten_ = next_ && !is_final;
    draft_.clear();
    accepted_ = 0;
    return !next_;
  }

  std::optional<Doubt> doubt_now() const {
    const Tokenizer& tokenizer = inquiry_.tokenizer();
    if (is_rewritten_ || searches_ == max_searches) return std::nullopt;
    if (citing_.trigger == Trigger::flare)
      return unlikely_token(tokenizer, draft_, citing_.threshold);
    if (citing_.trigger == Trigger::sentence) {
      if (draft_.back().is_last()) return std::nullopt;
      return Doubt{draft_.size(), text_of(tokenizer, draft_)};
    }
    std::vector<Token> earlier = prompt_;
    earlier.insert(earlier.end(), answer_.begin(), answer_.end());
    const size_t reach =
        tokenizer.encode(inquiry_.question).size() + template_tokens + answer_.size();
    return needy_token(tokenizer, earlier, reach, draft_, citing_.threshold);
  }

  void accept(size_t end) {
    for (; accepted_ < end; ++accepted_) {
      answer_.push_back(draft_[accepted_].output->chosen.token);
      session_.show(draft_[accepted_]);
    }
  }

  // The question's own passages stay among the new ones.
  void search(const std::string& query) {
    ++searches_;
    const size_t cited = session_.sources.size();
    Request request = with_passages(inquiry_, session_, interleaved({citing_.find(query), first_}),
                                    citing_.budget);
    // If it has nothing new, reading it again would only cost time.
    if (session_.sources.size() > cited) next_ = resumed(std::move(request), answer_);
    if (!next_) session_.sources.resize(cited);
  }

  Inquiry& inquiry_;
  Session& session_;
  const Citing& citing_;
  std::vector<Passage> first_;
  std::optional<Request> next_;
  std::vector<Token> prompt_;
  std::vector<Token> answer_;  // that the user has seen
  std::vector<Event> draft_;   // the current sentence
  size_t accepted_ = 0;        // of the draft
  size_t searches_ = 0;
  bool is_rewritten_ = false;
};

}  // namespace

Request with_passages(Inquiry& inquiry, Session& session, std::vector<Passage> passages,
                      size_t budget) {
  Timed timed(session.profile, MemoryStep::apply, "join_passages");
  const Request bare = inquiry.request_with("");
  const size_t free = inquiry.context() - bare.prompt.size();
  const size_t room = free - std::min({bare.max_tokens, free / 4, size_t{512}});
  const auto tokens_of = [&](const std::string& text) {
    return inquiry.tokenizer().encode(text).size();
  };
  constexpr auto opening = "Answer the question from these passages.\n\n";
  constexpr auto closing = "Question: ";
  const size_t frame = tokens_of(opening) + tokens_of(closing);
  budget = std::min(budget, room - std::min(room, frame));

  std::string material;
  for (Passage& passage : passages) {
    const auto size = [&] { return tokens_of(entry_of(passage, session.sources.size() + 1)); };
    // Part of the best passage is better than none.
    while (material.empty() && size() > budget && passage.text.size() > 16)
      shorten(passage.text, inquiry.question);
    if (size() > budget) break;
    budget -= size();
    material += entry_of(passage, session.cite(passage));
  }
  timed.bytes = material.size();
  if (material.empty() && !passages.empty())
    throw PromptTooLong(
        "No passage fits beside the conversation. Shorten it, or raise --context or --budget.");
  return material.empty() ? bare : inquiry.request_with(opening + material + closing);
}

void answer_from_passages(Inquiry& inquiry, Session& session, const Citing& citing) {
  std::vector<Passage> passages = citing.find(inquiry.question);
  // The question may lean on the one before it, or leave its topic.
  if (!inquiry.earlier_question.empty())
    passages = interleaved(
        {citing.find(inquiry.earlier_question + " " + inquiry.question), std::move(passages)});
  const auto is_found = [&](const Document& document) {
    return std::ranges::any_of(
        passages, [&](const Passage& one) { return document.name.ends_with(one.path); });
  };
  if (!inquiry.documents.empty() && std::ranges::none_of(inquiry.documents, is_found)) {
    session.tell("No passage of the text matches the question, so the model gets its start.");
    std::vector<Passage> start = passages_of(inquiry.documents[0]);
    start.resize(std::min(start.size(), opening_passages));
    passages = interleaved({std::move(start), std::move(passages)});
  } else if (passages.empty()) {
    session.tell("No passage matches the question, so the model answers alone.");
  }
  passages.resize(std::min(passages.size(), passages_for(citing.budget)));
  if (citing.trigger != Trigger::once)
    return Writer(inquiry, session, citing, std::move(passages)).write();
  session.answer(with_passages(inquiry, session, std::move(passages), citing.budget));
}

}  // namespace sluice
