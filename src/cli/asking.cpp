#include "cli/asking.h"

#include <sys/ioctl.h>
#include <unistd.h>

#include <algorithm>
#include <nlohmann/json.hpp>
#include <utility>

#include "api/records.h"
#include "base/utf8.h"
#include "cli/terminal.h"
#include "retrieval/passages.h"

namespace sluice::cli {
namespace {

constexpr double long_prefill_ms = 5000;

// Reading it unasked could wait for ever, or eat the input of a script's loop.
bool has_unread_input() {
  int bytes = 0;
  return !isatty(STDIN_FILENO) && ioctl(STDIN_FILENO, FIONREAD, &bytes) == 0 && bytes > 0;
}

void print_sources(const Answer& answer) {
  if (!answer.sources.empty()) print("\nSources:\n");
  for (size_t i = 0; i < answer.sources.size(); ++i)
    print(fmt::format("[{}] {}\n", i + 1, place_of(answer.sources[i])));
}

}  // namespace

Attachments::Attachments(const Arguments& arguments) {
  if (memory_kind(arguments.options.memory) == MemoryKind::notes) {
    paths_ = arguments.files;
    for (const std::string& path : paths_) {
      if (std::error_code ignored; path != "-" && !std::filesystem::exists(path, ignored))
        fail("There is no file or folder {}. Check its name.", path);
    }
  } else {
    documents_ = open_documents(arguments.files, skip_teller(note), WorkReporter());
    for (const Document& document : documents_) {
      // With no prompt either, that is an error.
      if (document.text.empty() && !document.is_titled && arguments.text)
        note(document.name + " is empty.");
    }
  }
}

bool Attachments::has_text() const {
  return !paths_.empty() ||
         std::ranges::any_of(documents_, [](const Document& one) { return !one.text.empty(); });
}

void Attachments::attach_to(Dialogue& dialogue) const {
  dialogue.paths = paths_;
  for (const Document& document : documents_) dialogue.attach(document);
}

std::vector<Message> opening(const Arguments& arguments) {
  if (arguments.system) return {{"system", *arguments.system}};
  return {};
}

Answer stream(Generator& generator, Approach approach, const Arguments& arguments,
              InterruptGuard::Patience patience) {
  if (!approach.note.empty()) note(std::exchange(approach.note, {}));
  generator.load(approach);
  const InterruptGuard guard(patience);
  AnswerOptions options = arguments.answer;
  if (!arguments.json) options.on_text = print;
  bool has_warned = false;
  double left = 0;
  options.on_step = [&](size_t read, size_t total) {
    if (total == 0) return !guard.interrupted();
    // A log gets no bar.
    if (left > long_prefill_ms / 1000 && !isatty(STDERR_FILENO) && !std::exchange(has_warned, true))
      note(fmt::format("Reading {} tokens: {}.", with_commas(total), time_left(left)));
    show_progress(left >= 1 ? "read, " + time_left(left) : "read", read, total,
                  fmt::format("{} of {} tokens", with_commas(read), with_commas(total)));
    return !guard.interrupted();
  };
  const Watcher watcher{note, WorkReporter(),
                        [&](std::optional<double> seconds) { left = seconds.value_or(0); }};
  const bool reads_whole = !approach.method;
  Answer answer = generator.answer(std::move(approach), options, watcher);
  if (!arguments.json && !answer.text.ends_with('\n')) print("\n");
  if (!arguments.json) print_sources(answer);
  if (answer.looped) {
    note(
        "The answer ends here because the model had fallen into an exact loop. Try a higher "
        "--temperature or a --repetition-penalty, or set --max-tokens to let it run.");
  }
  if (answer.was_sparse && !arguments.json) {
    note(fmt::format("Sparse prefill: {} of the prompt's {} tokens reached the last layer.",
                     with_commas(answer.kept.back()), with_commas(answer.prompt_tokens)));
  }
  if (reads_whole && answer.ttft_ms > long_prefill_ms && !arguments.options.cache_dir) {
    note(
        fmt::format("Reading the prompt took {:.0f} s. With --cache-dir FOLDER, another run on the "
                    "same text would skip {}.",
                    answer.ttft_ms / 1000, answer.was_sparse ? "most of that" : "that"));
  }
  return answer;
}

bool filled_context(const Generator& generator, const Answer& answer) {
  return answer.finish_reason == FinishReason::length &&
         answer.prompt_tokens + answer.tokens.size() == generator.context();
}

Answer answer_once(const Arguments& arguments, Profile* profile) {
  const Attachments attachments(arguments);
  const std::string text = arguments.text            ? *arguments.text
                           : arguments.files.empty() ? read_document("-")
                                                     : "";
  if (text.empty() && !attachments.has_text() && !arguments.raw)
    throw UsageError("The prompt is empty. Give a PROMPT or a --file with text in it.");
  Generator generator(arguments.model, arguments.options, std::nullopt, arguments.team);
  generator.set_profile(profile);
  Prompter& prompter = generator.prompter();
  const bool chats = !arguments.raw && (prompter.has_chat_template() || arguments.system);
  if (has_unread_input() && std::ranges::count(arguments.files, "-") == 0)
    note("Standard input was not read. Add --file - to put it in the prompt.");
  if (!chats && !arguments.raw) note("This model has no chat template, so it continues your text.");
  if (chats && !prompter.tokenizer().has_thinking() &&
      (arguments.answer.think == true || arguments.answer.thinking_budget > 0))
    note("This model has no thinking mode, so it answers at once.");
  std::vector<Message> messages = opening(arguments);
  messages.push_back({"user", text});
  Dialogue dialogue = chats ? Dialogue(prompter, messages, arguments.answer)
                            : Dialogue(prompter, text, arguments.answer);
  attachments.attach_to(dialogue);
  Methods& methods = generator.methods();
  Answer answer = stream(generator, methods.approach(dialogue, methods.usual()), arguments,
                         InterruptGuard::Patience::brief);
  if (profile) profile->finish();
  if (filled_context(generator, answer)) {
    note(fmt::format("The answer ends here because it fills the context of {} tokens (--context).",
                     with_commas(generator.context())));
  }
  return answer;
}

Json to_json(const Answer& answer, const Arguments& arguments) {
  Json record = record_of(answer);
  record["random_weights"] = arguments.options.random_weights;
  return record;
}

}  // namespace sluice::cli
