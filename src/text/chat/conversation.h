#pragma once

#include "text/chat/tools.h"
#include "text/markup.h"
#include "text/tokenizer.h"

namespace sluice {

// Puts a request's variables in the form that the templates of this markup show whole.
void adapt_conversation(const Markup& markup, Json& variables);

// Renders a request's variables. Where the template refuses them, the messages are put in a form
// that it may take: one system message, one call to a message, roles that alternate, and at last no
// system message. `variables` is left in the form that was rendered.
MarkedText render_conversation(const ChatTemplate& chat_template, Json& variables);

// The tokens that the template puts straight after an answer.
std::vector<Token> turn_endings(const ChatTemplate& chat_template, const Tokenizer& tokenizer);

}  // namespace sluice
