// sluice._native: what python/sluice wraps.

#include <nanobind/nanobind.h>
#include <nanobind/stl/function.h>
#include <nanobind/stl/optional.h>
#include <nanobind/stl/pair.h>
#include <nanobind/stl/string.h>
#include <nanobind/stl/string_view.h>
#include <nanobind/stl/vector.h>

#include <nlohmann/json.hpp>

#include "api/advice.h"
#include "api/library.h"
#include "api/plan_records.h"
#include "api/records.h"
#include "api/sizing.h"
#include "long_calls.h"
#include "sluice/sluice.h"

namespace nb = nanobind;

namespace sluice::python {
namespace {

using OnNote = std::function<void(std::string_view)>;

constexpr auto on_any_progress = [](auto&&...) { check_signals(); };

// A file's name in a note or a record need not be UTF-8.
std::string text_of(const Json& json) {
  return json.dump(-1, ' ', false, Json::error_handler_t::replace);
}

ModelOptions watched(ModelOptions options, const OnNote& on_note) {
  options.on_note = [on_note](std::string_view note) { on_note(text_of(note)); };
  options.on_download = on_any_progress;
  options.on_load = on_any_progress;
  return options;
}

// The answer ends when `goes_on`, if there is one, returns false.
AnswerOptions watched(AnswerOptions options, OnNote on_text, std::function<bool()> goes_on) {
  options.on_text = std::move(on_text);
  options.on_step = [goes_on = std::move(goes_on)](size_t, size_t) {
    check_signals();
    return !goes_on || goes_on();
  };
  return options;
}

void bind_options(nb::module_& module) {
  nb::class_<ModelOptions>(module, "ModelOptions")
      .def(nb::init<>())
      .def_rw("quant", &ModelOptions::quant)
      .def_rw("kv", &ModelOptions::kv)
      .def_rw("device", &ModelOptions::device)
      .def_rw("threads", &ModelOptions::threads)
      .def_rw("context", &ModelOptions::context)
      .def_rw("memory_limit", &ModelOptions::memory_limit)
      .def_rw("prefill", &ModelOptions::prefill)
      .def_rw("keep_mass", &ModelOptions::keep_mass)
      .def_rw("memory", &ModelOptions::memory)
      .def_rw("budget", &ModelOptions::budget)
      .def_rw("index", &ModelOptions::index)
      .def_rw("embedder", &ModelOptions::embedder)
      .def_rw("reranker", &ModelOptions::reranker)
      .def_rw("speculate", &ModelOptions::speculate)
      .def_rw("draft", &ModelOptions::draft)
      .def_rw("cache_dir", &ModelOptions::cache_dir);
  nb::class_<AnswerOptions>(module, "AnswerOptions")
      .def(nb::init<>())
      .def_rw("max_tokens", &AnswerOptions::max_tokens)
      .def_rw("temperature", &AnswerOptions::temperature)
      .def_rw("top_k", &AnswerOptions::top_k)
      .def_rw("top_p", &AnswerOptions::top_p)
      .def_rw("min_p", &AnswerOptions::min_p)
      .def_rw("repetition_penalty", &AnswerOptions::repetition_penalty)
      .def_rw("seed", &AnswerOptions::seed)
      .def_rw("stop", &AnswerOptions::stop)
      .def_rw("think", &AnswerOptions::think)
      .def_rw("thinking_budget", &AnswerOptions::thinking_budget)
      .def_rw("files", &AnswerOptions::files);
}

using Turns = std::vector<std::pair<std::string, std::string>>;

void bind_model(nb::module_& module) {
  nb::class_<Model>(module, "Model", nb::is_weak_referenceable())
      .def(
          "__init__",
          [](Model* self, const std::string& name, const ModelOptions& options,
             const OnNote& on_note) { new (self) Model(name, watched(options, on_note)); },
          Released())
      .def("context", &Model::context)
      .def(
          "generate",
          [](Model& self, const std::string& prompt, const AnswerOptions& options, OnNote on_text,
             std::function<bool()> goes_on) {
            return text_of(record_of(
                self.generate(prompt, watched(options, std::move(on_text), std::move(goes_on)))));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), Released())
      .def(
          "chat",
          [](Model& self, const Turns& turns, const AnswerOptions& options, OnNote on_text,
             std::function<bool()> goes_on) {
            std::vector<Message> messages;
            messages.reserve(turns.size());
            for (const auto& [role, content] : turns) messages.push_back({role, content});
            return text_of(record_of(
                self.chat(messages, watched(options, std::move(on_text), std::move(goes_on)))));
          },
          nb::arg(), nb::arg(), nb::arg().none(), nb::arg().none(), Released());
}

std::vector<std::vector<float>> embed(Library& library, const std::vector<std::string>& texts,
                                      bool truncate) {
  constexpr size_t together = 16;
  Encoder& embedder = library.embedder();
  if (!truncate) embedder.check_lengths(texts, std::nullopt, "pass truncate=True");
  std::vector<std::vector<float>> vectors;
  for (size_t i = 0; i < texts.size(); i += together) {
    check_signals();
    Encoder::Encoded some =
        embedder.embed(std::span(texts).subspan(i, std::min(together, texts.size() - i)));
    std::ranges::move(some.vectors, std::back_inserter(vectors));
  }
  return vectors;
}

void bind_library(nb::module_& module) {
  nb::class_<Library>(module, "Library", nb::is_weak_referenceable())
      .def(
          "__init__",
          [](Library* self, const ModelOptions& options, const OnNote& on_note) {
            check_options(options);
            new (self) Library(watched(options, on_note));
          },
          Released())
      .def("embed", embed, Released())
      .def(
          "update",
          [](Library& self, const std::string& out, const std::vector<std::string>& paths) {
            const OnNote& on_note = self.options().on_note;
            self.update(out, paths,
                        {.on_skip = skip_teller(on_note),
                         .on_progress = on_any_progress,
                         .on_note = on_note});
          },
          Released())
      .def(
          "search",
          [](Library& self, const std::string& query, size_t top) {
            const Retriever retriever =
                self.retriever(self.options().memory == "hybrid", {},
                               {.on_progress = on_any_progress, .on_note = self.options().on_note});
            return text_of(record_of(retriever.find(query, top)));
          },
          Released());
}

std::string plan_of(const std::string& model, const std::string& hardware,
                    const ModelOptions& options, const OnNote& on_note, size_t prompt,
                    size_t generate, size_t depth, size_t batch) {
  const PlanRequest request{watched(options, on_note), prompt, generate, depth, batch};
  check_options(request.options);
  check_workload(request);
  const plan::Plan plan = make_plan(ModelShape(model, request.options),
                                    open_device(hardware, request.options), request);
  return text_of(advised_record_of(plan, request));
}

}  // namespace
}  // namespace sluice::python

NB_MODULE(_native, module) {
  using namespace sluice::python;
  // A model that a program never deletes is no leak worth a message at exit.
  nb::set_leak_warnings(false);
  const nb::exception<sluice::Error> error(module, "Error");
  module.attr("version") = SLUICE_VERSION;
  module.def("end_other_calls", end_other_calls);
  module.def("forget_other_calls", forget_other_calls);
  module.def("never_destroy", [](nb::handle object) { object.inc_ref(); });
  bind_options(module);
  bind_model(module);
  bind_library(module);
  module.def("plan", plan_of, Released());
}
