#pragma once

#include "text/chat/reply_shape.h"
#include "text/grammar/grammar.h"

namespace sluice {

struct ReplyGrammar {
  std::shared_ptr<const Grammar> grammar;
  Rule root;
};

// A schema that had to be enforced and cannot be. The message is a sentence.
class SchemaRefused : public Error {
 public:
  SchemaRefused(const std::string& message, bool of_tool) : Error(message), is_of_tool(of_tool) {}

  bool is_of_tool;
};

// Nothing unless there is a schema, a strict tool or a call to be made. Arguments follow the tool's
// schema if it is strict, and as far as we can if the model must call.
std::optional<ReplyGrammar> reply_grammar(const ReplyShape& shape);

}  // namespace sluice
