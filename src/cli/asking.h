#pragma once

#include "api/generator.h"
#include "cli/commands.h"
#include "cli/terminal.h"

// What `run` and `profile` share.
namespace sluice::cli {

constexpr int interrupted_status = 130;

// The --file arguments. They are read now, unless `notes` will read them as it goes.
class Attachments {
 public:
  explicit Attachments(const Arguments& arguments);

  bool has_text() const;
  void attach_to(Dialogue& dialogue) const;

 private:
  std::vector<std::string> paths_;
  std::vector<Document> documents_;
};

std::vector<Message> opening(const Arguments& arguments);

// Prints the answer as it comes, until it ends or Ctrl-C is pressed, and then its sources.
Answer stream(Generator& generator, Approach approach, const Arguments& arguments,
              InterruptGuard::Patience patience);

bool filled_context(const Generator& generator, const Answer& answer);

// Answers the PROMPT, or else standard input. `profile` may be null.
Answer answer_once(const Arguments& arguments, Profile* profile);

Json to_json(const Answer& answer, const Arguments& arguments);

}  // namespace sluice::cli
