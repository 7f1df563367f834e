#include "api/generator.h"
#include "sluice/sluice.h"

namespace sluice {

class __attribute__((visibility("hidden"))) Model::Impl : public Generator {
 public:
  Impl(const std::string& name, const ModelOptions& options)
      : Generator(name, options), watcher_{options.on_note} {}

  template <class Prompt>
  Answer answer_to(const Prompt& prompt, const AnswerOptions& options) {
    Dialogue dialogue(prompter(), prompt, options);
    if (methods().usual().kind == MemoryKind::notes) {
      dialogue.paths = options.files;
    } else {
      const OnSkip skip = skip_teller([&](const std::string& note) {
        if (watcher_.on_note) watcher_.on_note(note);
      });
      const OnProgress progress = [&](auto...) {
        if (options.on_step && !options.on_step(0, 0)) throw Abandoned();
      };
      try {
        for (Document& document : open_documents(options.files, skip, progress))
          dialogue.attach(std::move(document));
      } catch (const Abandoned&) {
        return {};
      }
    }
    return answer(methods().approach(dialogue, methods().usual()), options, watcher_);
  }

 private:
  Watcher watcher_;
};

Model::Model(const std::string& name, const ModelOptions& options)
    : impl_(std::make_unique<Impl>(name, options)) {
  impl_->load();
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Answer Model::generate(std::string_view prompt, const AnswerOptions& options) {
  return impl_->answer_to(std::string(prompt), options);
}

Answer Model::chat(const std::vector<Message>& messages, const AnswerOptions& options) {
  return impl_->answer_to(messages, options);
}

size_t Model::context() const { return impl_->context(); }

}  // namespace sluice
