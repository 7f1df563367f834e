// A new memory method from the shared parts. It scores passages by BM25, selects as few as hold 80%
// of the softmax of their scores, and gives them to the model in the order of the text.
//
//   nucleus MODEL FILE_OR_FOLDER QUESTION

#include <algorithm>
#include <iostream>

#include "api/generator.h"
#include "memory/select.h"
#include "retrieval/citing.h"
#include "retrieval/passages.h"

using namespace sluice;

void nucleus(Inquiry& inquiry, Session& session) {
  // Prepare
  const auto index = index_in_memory(inquiry.documents, nullptr, {}, session.profile);

  // Score
  const std::vector<Passage> found = index->by_words(inquiry.question, 64, session.profile);
  std::vector<double> scores(found.size());
  std::ranges::transform(found, scores.begin(), &Passage::score);

  // Select
  std::vector<Passage> chosen;
  for (const uint32_t i : top_p(softmax(scores, 1), 0.8)) chosen.push_back(found[i]);
  std::ranges::sort(chosen, {},
                    [](const Passage& one) { return std::tie(one.path, one.start_line); });

  // Apply
  session.answer(with_passages(inquiry, session, chosen));
}

int main(int argc, char** argv) try {
  if (argc != 4) throw Error("usage: nucleus MODEL FILE_OR_FOLDER QUESTION");
  Generator generator(argv[1], {});
  const AnswerOptions options{.max_tokens = 200};
  Dialogue dialogue(generator.prompter(), std::vector<Message>{{"user", argv[3]}}, options);
  const auto skip = [](const std::string&, const std::string& why) { std::cerr << why << '\n'; };
  for (Document& document : open_documents({argv[2]}, skip, [](auto...) {}))
    dialogue.attach(std::move(document));

  const Answer answer = generator.answer(
      {.memory = "nucleus", .method = [&](Session& session) { nucleus(dialogue, session); }},
      options);
  std::cout << answer.text << '\n';
  for (const Passage& source : answer.sources) std::cout << place_of(source) << '\n';
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
