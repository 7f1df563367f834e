#include <fmt/ranges.h>
#include <unistd.h>

#include "api/boards.h"
#include "api/planner.h"
#include "base/strings.h"
#include "cli/flags.h"
#include "cli/terminal.h"
#include "models/quantisation.h"

namespace sluice::cli {
namespace {

// For `run` and `profile`. A server's clients may still choose a method.
void check_question(const CLI::App& command, Arguments& arguments) {
  constexpr size_t long_prompt_bytes = 4000;
  const ModelOptions& options = arguments.options;
  if (std::ranges::count(arguments.answer.stop, "") > 0) fail("--stop cannot be empty.");
  const MemoryKind kind = memory_kind(options.memory);
  const bool searches = reads_documents(kind) && kind != MemoryKind::notes;
  for (const char* flag : {"--index", "--retrieve", "--embedder", "--reranker"}) {
    if (command.count(flag) > 0 && !searches) fail("{} needs --memory auto, bm25 or hybrid.", flag);
  }
  if (options.retrieve_threshold && options.retrieve != "flare" && options.retrieve != "dragin")
    fail("--retrieve-threshold needs --retrieve flare or dragin.");
  const bool may_be_document =
      arguments.text ? arguments.text->size() > long_prompt_bytes : !isatty(STDIN_FILENO);
  if (kind > MemoryKind::automatic && arguments.files.empty() && !options.index && !may_be_document)
    fail("--memory {} needs documents: give --file{}.", options.memory,
         searches ? " or --index" : "");
}

void check_encoders(const CLI::App& command, const ModelOptions& options) {
  // `index` takes an embedder as a wish for embeddings.
  const bool embeds = command.get_name() == "index" && options.memory != "bm25";
  if ((options.embedder || options.reranker) && options.memory != "hybrid" && !embeds)
    fail("{} needs --memory hybrid.", options.embedder ? "--embedder" : "--reranker");
}

void check_kernel_flags(const CLI::App& command, const ModelOptions& options) {
  if (!has_selector(memory_kind(options.memory))) {
    if (options.budget || options.memory_weights)
      fail("--budget and --memory-weights are for a kernel, and not a design of the whole model.");
    return;
  }
  for (const char* flag :
       {"--quant", "--context", "--generate", "--dump-after", "--fusion-memory", "--fifo"}) {
    if (command.count(flag) > 0)
      fail("{} is for a design of the whole model. Leave it out for --memory {}.", flag,
           options.memory);
  }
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
  CLI::App app;
  declare_commands(app, arguments);
  try {
    std::vector<const char*> words(argv, argv + argc);
    if (argc > 1 && std::string_view(argv[1]) == "help") {
      words.erase(words.begin() + 1);
      words.push_back("--help");
    }
    app.parse(argc, words.data());
    if (!arguments.command) throw CLI::RequiredError("A command");
    ModelOptions& options = arguments.options;
    const CLI::App& command = *app.get_subcommands()[0];
    arguments.command_name = command.get_name();
    if (options.index && command.count("--memory") == 0) options.memory = "auto";
    check_options(options);
    if (command.get_name() == "run" || command.get_name() == "profile")
      check_question(command, arguments);
    if (command.get_name() == "index" || command.get_name() == "search")
      check_encoders(command, options);
    if (arguments.plan.link && command.count("--ranks") == 0) fail("--link needs --ranks.");
    if (command.get_name() == "compile") check_kernel_flags(command, options);
    for (std::string& quant : arguments.plan.quants) check_quantisation(quant = lower_case(quant));
    // A server's clients, or the baseline of a comparison, may still ask for sparse prefill.
    const bool others_may = app.got_subcommand("serve") || !arguments.against.empty();
    if (options.prefill == "dense" && (options.keep_mass || !options.drop_layers.empty()) &&
        !others_may)
      fail("--keep-mass and --drop-layers need --prefill sparse or auto.");
  } catch (const CLI::CallForHelp&) {
    return printing(app.help());
  } catch (const CLI::CallForVersion& version) {
    return printing(fmt::format("{}\n", version.what()));
  } catch (const CLI::ParseError& error) {
    std::string command = "sluice";
    for (const CLI::App* at = &app; !at->get_subcommands().empty(); command += " " + at->get_name())
      at = at->get_subcommands()[0];
    std::string problem = error.what();
    if (dynamic_cast<const CLI::ExtrasError*>(&error)) {
      // CLI11 lists them backwards.
      const std::vector<std::string> extras = app.remaining(true);
      problem = fmt::format("Not expected: {}", fmt::join(extras, " "));
      if (command != "sluice" && !problem.starts_with("Not expected: -"))
        problem += ". Put quotes around a text of several words";
    }
    throw UsageError(fmt::format("{}. See `{} --help`.", problem, command));
  } catch (const Error& error) {
    throw UsageError(error.what());
  }
  return arguments;
}

}  // namespace sluice::cli
