#pragma once

#include "engine/engine.h"
#include "memory/profile.h"
#include "retrieval/document.h"
#include "sluice/options.h"

// A method that drives generation is a function of an Inquiry and a Session, and returns when the
// answer is complete. The command line and the server run the same ones.
namespace sluice {

// What the user asks, and the means to make prompts.
class Inquiry {
 public:
  virtual ~Inquiry() = default;

  virtual const Tokenizer& tokenizer() const = 0;
  virtual size_t context() const = 0;

  // The user's own request, with `material` before the question and none of the documents. Both of
  // these may throw PromptTooLong.
  virtual Request request_with(const std::string& material) = 0;

  // A greedy answer to one message of the method's.
  virtual Request aside(const std::string& message, size_t max_tokens) = 0;

  std::string question;
  std::string earlier_question;
  std::vector<std::string> paths;  // of files and folders, for a method that reads them as it goes
  std::vector<Document> documents;
};

// Thrown through a method when the user no longer waits.
class Abandoned : public std::exception {};

// The engine, and the way to the user.
class Session {
 public:
  using Listener = std::function<bool(const Event&)>;

  virtual ~Session() = default;

  // Until the request ends or the listener returns false. The user sees none of it.
  virtual void run(Request request, const Listener& listener) = 0;

  // Makes an event part of the user's answer.
  virtual void show(const Event& event) = 0;

  virtual void tell(const std::string& note) = 0;

  // A total of zero is not known.
  virtual void progress(std::string_view what, uint64_t done, uint64_t total) = 0;

  void answer(Request request);

  // Its number among the answer's sources, from 1.
  size_t cite(const Passage& passage);

  std::string memory;  // the name of the method that answers
  std::vector<Passage> sources;
  Profile* profile = nullptr;
  CacheScope cache;  // of all that it runs, and of the indices that it makes
};

}  // namespace sluice
