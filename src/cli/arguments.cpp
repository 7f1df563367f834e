#include <CLI/CLI.hpp>
#include <charconv>
#include <limits>

#include "api/sizing.h"
#include "base/error.h"
#include "base/utf8.h"
#include "cli/commands.h"
#include "cli/terminal.h"

namespace sluice::cli {
namespace {

constexpr size_t max_batch = 1024;

// Unlike CLI11's conversions, this takes no "-1" for an unsigned number and no "010" for eight.
template <class Number>
std::optional<Number> parse_number(std::string_view text) {
  Number value{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), value);
  return error == std::errc() && end == text.data() + text.size() ? std::optional(value)
                                                                  : std::nullopt;
}

uint64_t parse_size(const std::string& flag, const std::string& text) {
  const size_t digits = std::min(text.find_first_not_of("0123456789."), text.size());
  const std::map<std::string, double> units = {
      {"", 1},         {"b", 1},        {"kb", 1e3},     {"mb", 1e6},    {"gb", 1e9},
      {"tb", 1e12},    {"k", 0x1p10},   {"m", 0x1p20},   {"g", 0x1p30},  {"t", 0x1p40},
      {"kib", 0x1p10}, {"mib", 0x1p20}, {"gib", 0x1p30}, {"tib", 0x1p40}};
  const auto unit = units.find(CLI::detail::to_lower(CLI::detail::trim_copy(text.substr(digits))));
  const double bytes =
      unit == units.end() ? 0
                          : parse_number<double>(text.substr(0, digits)).value_or(0) * unit->second;
  if (bytes < 1 || bytes > 0x1p50)
    throw UsageError(
        fmt::format("{} must be a size such as 4GiB or 500MB, not \"{}\".", flag, text));
  return static_cast<uint64_t>(bytes);
}

// Declares one command's flags.
class Flags {
 public:
  Flags(CLI::App& parent, Arguments& arguments, const std::string& name, const std::string& purpose,
        const std::string& example, int (*command)(const Arguments&))
      : app_(*parent.add_subcommand(name, purpose)), arguments_(arguments) {
    app_.footer("Example:\n  sluice " + example);
    app_.callback([&arguments, command] { arguments.command = command; });
    app_.add_option("MODEL", arguments.model,
                    "A Hub name (org/name or org/name:Q4_K_M), a folder or a .gguf file")
        ->required()
        ->type_name("");
    if (command != serve) flag("--json", arguments.json, "Print one JSON object");
  }

  CLI::Option* flag(const std::string& name, bool& target, const std::string& help) {
    return app_.add_flag(name, target, help);
  }

  CLI::Option* value(const std::string& name, const std::string& type, const std::string& help,
                     const std::function<void(const std::string&)>& take) {
    return app_.add_option_function<std::string>(name, take, help)->type_name(type);
  }

  CLI::Option* text(const std::string& name, std::optional<std::string>& target,
                    const std::string& help) {
    return value(name, name.starts_with('-') ? "TEXT" : "", help,
                 [&target, name](const std::string& given) {
                   if (!is_utf8(given))
                     throw UsageError(name + " is not UTF-8 text. Convert it to UTF-8.");
                   target = given;
                 });
  }

  CLI::Option* list(const std::string& name, const std::string& type,
                    std::vector<std::string>& target, const std::string& help) {
    return value(name, type, help, [](const std::string&) {})
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([&target](const std::string& given) { target.push_back(given); });
  }

  template <class Number, class Target>
  void number(const std::string& name, Target& target, Number least, Number most,
              const std::string& help) {
    value(name, std::is_integral_v<Number> ? "N" : "X", help,
          [=, &target](const std::string& given) {
            const auto parsed = parse_number<Number>(given);
            if (!parsed || !(*parsed >= least && *parsed <= most)) {
              throw UsageError(fmt::format("{} must be a {}number from {} to {}, not \"{}\".", name,
                                           std::is_integral_v<Number> ? "whole " : "", least, most,
                                           given));
            }
            const Number number = *parsed;
            target = number;
          });
  }

  template <class Target>
  CLI::Option* size(const std::string& name, Target& target, const std::string& help) {
    return value(name, "SIZE", help,
                 [name, &target](const std::string& given) { target = parse_size(name, given); });
  }

  // For a flag that has one value so far, which scripts may already spell out.
  CLI::Option* only(const std::string& name, const std::string& choice, const std::string& help) {
    return value(name, choice, help, [=](const std::string& given) {
      if (given != choice)
        throw UsageError(fmt::format("{} can only be {}, not \"{}\".", name, choice, given));
    });
  }

  void memory_flags(const std::string& context_help) {
    ModelOptions& options = arguments_.options;
    value("--quant", "FORMAT",
          "Weights: f32, f16, bf16, q8_0, q4_0 or q4_k_m (default q8_0, or a GGUF file's own)",
          [&options](const std::string& given) { options.quant = given; });
    value("--kv", "FORMAT", "Cache: f32, f16 or q8_0 (default f16)",
          [&options](const std::string& given) { options.kv = given; });
    number<size_t>("--context", options.context, 1, max_context, context_help);
    size("--memory-limit", options.memory_limit,
         "Memory that the model may take, such as 4GiB (default: what is available)");
  }

  void engine_flags(const std::string& context_help) {
    ModelOptions& options = arguments_.options;
    memory_flags(context_help);
    number<size_t>("--threads", options.threads, 1, max_threads, "Default: one for each core");
    number<size_t>("--chunk", options.chunk, 1, max_chunk,
                   "Prompt rows a step (default: up to 256)");
    only("--device", "cpu", "Where the model runs");
    only("--prefill", "dense", "How the prompt is read");
    only("--memory", "full", "What the model attends to");
    flag("--random-weights", options.random_weights,
         "Time a shape without its weights; MODEL may be a config.json");
  }

  void cache_flags() {
    ModelOptions& options = arguments_.options;
    CLI::Option* folder =
        value("--cache-dir", "PATH", "Keep what has been read of prompts here, for later processes",
              [&options](const std::string& given) { options.cache_dir = given; });
    size("--cache-size", options.cache_size, "The most that --cache-dir may hold (default 8GiB)")
        ->needs(folder);
  }

  void think_flag() {
    value("--think", "on|off|N", "Thinking, or a budget of tokens for it (default: the template's)",
          [&answer = arguments_.answer](const std::string& given) {
            answer.thinking_budget = parse_number<size_t>(given);
            if (!answer.thinking_budget && given != "on" && given != "off") {
              throw UsageError(
                  fmt::format("--think must be on, off or a number of tokens, not \"{}\".", given));
            }
            answer.think = given != "off" && answer.thinking_budget != 0;
          });
  }

 private:
  CLI::App& app_;
  Arguments& arguments_;
};

const std::string example_model = "HuggingFaceTB/SmolLM2-135M-Instruct";
const std::string context_help =
    "Tokens of prompt and answer (default: the model's, or what fits in memory)";

void declare_run(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "run", "Answer a prompt, or chat on a terminal",
              "run " + example_model + " \"Why is the sky blue?\"", run);
  AnswerOptions& answer = arguments.answer;
  flags.text("PROMPT", arguments.text, "Without one, chat on a terminal or read standard input");
  flags.list("--file", "PATH", arguments.files,
             "Put a UTF-8 file before the prompt; repeatable; - is standard input");
  flags.text("--system", arguments.system, "The system message")
      ->excludes(flags.flag("--raw", arguments.raw, "Continue the text, with no chat template"));
  flags.think_flag();
  flags.number<size_t>("--max-tokens", answer.max_tokens, 1, std::numeric_limits<int64_t>::max(),
                       "Default: until the model stops or the context is full");
  flags.number<double>("--temperature", answer.temperature, 0, 100,
                       "0 is greedy; sampling defaults are the model's");
  flags.number<size_t>("--top-k", answer.top_k, 0, max_context,
                       "Keep the N likeliest tokens; 0 keeps all");
  flags.number<double>("--top-p", answer.top_p, 0, 1,
                       "Keep the likeliest tokens up to this probability");
  flags.number<double>("--min-p", answer.min_p, 0, 1,
                       "Drop tokens below this share of the likeliest");
  flags.number<double>("--repetition-penalty", answer.repetition_penalty, 0.01, 100,
                       "Above 1 discourages tokens already seen");
  flags.number<uint64_t>("--seed", answer.seed, 0, std::numeric_limits<uint64_t>::max(),
                         "Make sampling repeatable");
  flags.list("--stop", "TEXT", answer.stop, "End the answer before this text; repeatable");
  flags.cache_flags();
  flags.engine_flags(context_help);
}

void declare_serve(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "serve", "Serve the OpenAI API and a chat page",
              "serve " + example_model + " --port 8080", serve);
  server::Settings& server = arguments.server;
  flags.value("--host", "ADDRESS", "Default 127.0.0.1; 0.0.0.0 lets other machines in",
              [&server](const std::string& given) { server.host = given; });
  flags.number<uint16_t>("--port", server.port, 0, 65535, "Default 8080; 0 takes any that is free");
  flags.text("--api-key", server.access.api_key,
             "Clients must send this (default: SLUICE_API_KEY, which `ps` does not show)");
  flags.list("--allow-host", "NAME", server.access.hosts,
             "Also answer to this name, as behind a proxy; repeatable");
  flags.list("--cors", "ORIGIN", server.access.origins,
             "Let pages from this origin call, or from any with '*'; repeatable");
  flags.number<size_t>("--parallel", server.sharing.parallel, 1, 256,
                       "Answers written at once (default 16)");
  flags.number<size_t>("--queue", server.queue, 0, 4096,
                       "Answers that may wait, before the reply is 429 (default 64)");
  flags.number<size_t>("--cache-tokens", server.sharing.cache_tokens, 2, max_context,
                       "Tokens cached in memory, for all requests (default: from the memory)");
  flags.number<double>("--client-timeout", server.client_timeout, 1, 3600,
                       "Seconds to wait for a slow client (default 30)");
  flags.flag("--verbose", server.verbose, "Log each request's counts and times, never its text");
  flags.think_flag();
  flags.cache_flags();
  flags.engine_flags(context_help);
}

void declare_pull(CLI::App& app, Arguments& arguments) {
  Flags(app, arguments, "pull", "Download or update a model, if it can run here",
        "pull " + example_model, pull)
      .memory_flags(context_help);
}

void declare_tokenize(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "tokenize", "Show the tokens of a text or a conversation",
              "tokenize " + example_model + " \"Hello, world\"", tokenize);
  CLI::Option* text = flags.text("TEXT", arguments.text, "Without one, read standard input");
  CLI::Option* file = flags.list("--file", "PATH", arguments.files,
                                 "A UTF-8 file, before TEXT; - is standard input");
  flags
      .value("--messages", "PATH",
             "Render a JSON request's messages and tools with the chat template",
             [&arguments](const std::string& path) { arguments.messages_file = path; })
      ->excludes(text, file);
  flags.think_flag();
}

void declare_bench(CLI::App& app, Arguments& arguments) {
  Flags flags(app, arguments, "bench", "Measure prefill and decoding speed",
              "bench " + example_model + " --prompt 512 --generate 128", bench);
  Workload& workload = arguments.workload;
  flags.number<size_t>("--prompt", workload.prompt, 0, max_context,
                       "Tokens to read (default 512); 0 skips prefill");
  flags.number<size_t>("--generate", workload.generate, 0, max_context / 2,
                       "Tokens to decode (default 128); 0 skips decoding");
  flags.number<size_t>("--depth", workload.depth, 0, max_context / 2,
                       "Tokens already cached when decoding starts (default 0)");
  flags.number<size_t>("--batch", workload.batch, 1, max_batch, "Sequences at once (default 1)");
  flags.number<size_t>("--repeat", workload.repeat, 1, 1000,
                       "Runs to take the median of (default 3)");
  flags.engine_flags("Refuse a workload longer than this");
}

void declare_eval(CLI::App& app, Arguments& arguments) {
  CLI::App& eval = *app.add_subcommand("eval", "Measure a model's quality")->require_subcommand(1);
  const std::string example = "eval perplexity " + example_model + " --file book.txt --against f32";
  eval.footer("Example:\n  sluice " + example);
  Flags flags(eval, arguments, "perplexity", "Measure perplexity on a text", example,
              eval_perplexity);
  flags.list("--file", "PATH", arguments.files, "A UTF-8 file; - is standard input")->required();
  flags.only("--against", "f32", "Also measure the KL divergence from f32 weights and cache")
      ->each([&arguments](const std::string&) { arguments.against_f32 = true; });
  flags.engine_flags("Tokens in a window (default 512)");
}

Arguments printing(const std::string& text) {
  return {.command = [text](const Arguments&) {
    print(text);
    return 0;
  }};
}

}  // namespace

Arguments parse_arguments(int argc, const char* const* argv) {
  Arguments arguments;
  CLI::App app("Runs language models over long inputs, on the hardware that you own.", "sluice");
  app.set_version_flag("--version", "sluice " SLUICE_VERSION);
  app.require_subcommand(0, 1);
  app.footer("Example:\n  sluice run " + example_model + " \"Why is the sky blue?\"");
  for (const auto declare :
       {declare_run, declare_serve, declare_pull, declare_tokenize, declare_bench, declare_eval})
    declare(app, arguments);
  try {
    app.parse(argc, argv);
    if (!arguments.command) throw CLI::RequiredError("A command");
    check_options(arguments.options);
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::CallForVersion& version) {
    return printing(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    std::string command = "sluice";
    for (const CLI::App* at = &app; !at->get_subcommands().empty(); command += " " + at->get_name())
      at = at->get_subcommands()[0];
    throw UsageError(fmt::format("{}. See `{} --help`.", error.what(), command));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return arguments;
}

}  // namespace sluice::cli
