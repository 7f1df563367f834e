#pragma once

#include <fmt/ranges.h>

#include <CLI/CLI.hpp>

#include "api/sizing.h"
#include "base/utf8.h"
#include "cli/values.h"

namespace sluice::cli {

// Declares one command's flags.
class Flags {
 public:
  Flags(CLI::App& parent, Arguments& arguments, const std::string& name, const std::string& purpose,
        const std::string& example, int (*command)(const Arguments&))
      : app_(*parent.add_subcommand(name, purpose)), arguments_(arguments) {
    app_.footer("Example:\n  sluice " + example);
    app_.callback([&arguments, command] { arguments.command = command; });
    const std::string model_help =
        "A Hub name (org/name or org/name:Q4_K_M), a folder or a .gguf file";
    if (command == show_plan) {
      names("MODEL", "", arguments.plan.models, model_help + ", or a config.json; or several")
          ->expected(-1)
          ->allow_extra_args();
    } else if (command != calibrate && command != make_index && command != search) {
      app_.add_option("MODEL", arguments.model,
                      model_help + (command == compile ? ", or a config.json" : ""))
          ->required()
          ->type_name("");
    }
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

  // Repeatable, and cut at commas unless it names a file.
  CLI::Option* names(const std::string& name, const std::string& type,
                     std::vector<std::string>& target, const std::string& help) {
    return value(name, type, help, [](const std::string&) {})
        ->multi_option_policy(CLI::MultiOptionPolicy::TakeAll)
        ->each([&target](const std::string& given) {
          std::error_code ignored;
          if (std::filesystem::exists(given, ignored)) return target.push_back(given);
          std::ranges::copy(comma_separated(given), std::back_inserter(target));
        });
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
    const std::string quant_help =
        "Weights: f32, f16, bf16, q8_0, q4_0 or q4_k_m (default q8_0, or a GGUF file's own)";
    if (app_.get_name() == "plan") {
      names("--quant", "FORMAT,...", arguments_.plan.quants, quant_help);
    } else {
      value("--quant", "FORMAT", quant_help,
            [&options](const std::string& given) { options.quant = given; });
    }
    value("--kv", "FORMAT", "Cache: f32, f16 or q8_0 (default f16)",
          [&options](const std::string& given) { options.kv = given; });
    number<size_t>("--context", options.context, 1, max_context, context_help);
    size("--memory-limit", options.memory_limit,
         "Memory that the model may take, such as 4GiB (default: what is available)");
  }

  void threads_flag() {
    number<size_t>("--threads", arguments_.options.threads, 1, max_threads,
                   "Default: one for each core");
  }

  void engine_flags(const std::string& context_help) {
    ModelOptions& options = arguments_.options;
    memory_flags(context_help);
    threads_flag();
    number<size_t>("--chunk", options.chunk, 1, max_chunk,
                   "Prompt rows a step (default: up to 256, or 1024 on a GPU)");
    if (const std::string name = app_.get_name(); name == "plan" || name == "profile") {
      only("--device", "cpu", "Where the model runs");
    } else if (name == "layers" || name == "bench") {
      value("--device", "cpu|cuda", "Where the model runs", [&options](const std::string& given) {
        if (given != "cpu" && given != "cuda")
          throw UsageError(fmt::format("--device can only be cpu or cuda, not \"{}\".", given));
        options.device = given;
      });
    } else {
      value("--device", "DEVICE",
            "cpu (default), cuda, or a folder of `sluice compile`: sim:DIR for its RTL, "
            "emulate:DIR for "
            "the same bits sooner, cpu:DIR for its weights on the CPU, xrt:DIR for a board",
            [&options](const std::string& given) { options.device = given; });
    }
    if (app_.get_name() != "layers") prefill_flags();
    if (app_.get_name() != "layers") method_flags();
    flag("--random-weights", options.random_weights,
         "Time a shape without its weights; MODEL may be a config.json");
  }

  CLI::Option* setting(const std::string& name, const std::string& type,
                       std::optional<std::string>& target, const std::string& help) {
    return value(name, type, help, [&target](const std::string& given) { target = given; });
  }

  void method_flag(const std::vector<std::string>& methods, const std::string& help) {
    value("--memory", "METHOD", help,
          [&options = arguments_.options, methods](const std::string& given) {
            if (std::ranges::count(methods, given) == 0)
              throw UsageError(fmt::format("--memory cannot be \"{}\" here. Choose from {}.", given,
                                           fmt::join(methods, ", ")));
            options.memory = given;
          });
  }

  void method_flags() {
    ModelOptions& options = arguments_.options;
    const std::string name = app_.get_name();
    const bool answers = name == "run" || name == "serve" || name == "profile";
    std::vector<std::string> methods = {"full", "pages", "indexer"};
    if (name != "plan") methods.insert(methods.end(), {"gate", "fast-weights"});
    if (name == "plan") methods.insert(methods.end(), {"bm25", "segments", "notes"});
    if (answers) methods.insert(methods.end(), {"segments", "auto", "bm25", "hybrid", "notes"});
    method_flag(methods,
                fmt::format("{} (default full; pages keeps decoding fast{})",
                            fmt::join(methods, ", "), answers ? "; auto suits long files" : ""));
    number<size_t>("--budget", options.budget, 1, max_context,
                   "Tokens that the method may select (default: its own)");
    if (name == "plan") return;
    setting("--memory-weights", "PATH", options.memory_weights,
            "The weights of gate, segments or fast-weights (default: in MODEL)");
    if (!answers) return;
    setting("--offload", "DEVICE", options.offload,
            "A folder of `sluice compile --memory`: sim:DIR, xrt:DIR, or for notes emulate:DIR; "
            "auto:DEVICE uses it only where that is faster");
    setting("--index", "PATH", options.index, "Answer from this file of `sluice index`");
    value("--retrieve", "WHEN",
          "once (default), or again while answering: sentence, flare or dragin",
          [&options](const std::string& given) { options.retrieve = given; });
    number<double>("--retrieve-threshold", options.retrieve_threshold, 0, 100,
                   "For flare (default 0.2) and dragin (0.1)");
    encoder_flags(true);
  }

  void encoder_flags(bool reranks) {
    setting("--embedder", "MODEL", arguments_.options.embedder,
            "For hybrid (default: the index's, or all-MiniLM-L6-v2)");
    if (reranks)
      setting("--reranker", "MODEL", arguments_.options.reranker,
              "For hybrid (default ms-marco-MiniLM-L6-v2)");
  }

  void prefill_flags() {
    ModelOptions& options = arguments_.options;
    value("--prefill", "MODE",
          "dense (default); sparse drops tokens of a long prompt; auto does so where it is sooner",
          [&options](const std::string& given) { options.prefill = given; });
    const bool takes_list = app_.get_name() == "ruler";
    value("--keep-mass", takes_list ? "P,..." : "P",
          "The share of attention that survives a drop layer (default: the family's)",
          [&arguments = arguments_, takes_list](const std::string& given) {
            arguments.ruler.keep_masses = parse_keep_masses(given);
            if (!takes_list && arguments.ruler.keep_masses.size() > 1)
              throw UsageError("--keep-mass takes one number here. `eval ruler` compares several.");
            arguments.options.keep_mass = arguments.ruler.keep_masses[0];
          });
    value("--drop-layers", "LIST", "Where tokens are dropped, from layer 0 (default: the family's)",
          [&options](const std::string& given) { options.drop_layers = parse_drop_layers(given); });
  }

  CLI::Option* path(const std::string& name, std::optional<std::filesystem::path>& target,
                    const std::string& help) {
    return value(name, "PATH", help, [&target](const std::string& given) { target = given; });
  }

  void cache_flags() {
    ModelOptions& options = arguments_.options;
    CLI::Option* folder =
        value("--cache-dir", "PATH", "Keep what has been read of prompts here, for later processes",
              [&options](const std::string& given) { options.cache_dir = given; });
    size("--cache-size", options.cache_size,
         "Set the most that --cache-dir may hold, which it remembers (at first 8GiB)")
        ->needs(folder)
        ->each([&options](const std::string&) { options.sets_cache_size = true; });
  }

  void speculation_flags() {
    flag("--speculate", arguments_.options.speculate,
         "Guess ahead from n-grams: the same answer, sooner where it quotes or edits");
    setting("--draft", "MODEL", arguments_.options.draft,
            "--speculate, and also guess with this much smaller model of the same family");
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

// Every command, with flags that write to `arguments`.
void declare_commands(CLI::App& app, Arguments& arguments);

}  // namespace sluice::cli
