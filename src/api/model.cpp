#include "api/generator.h"
#include "sluice/sluice.h"

namespace sluice {

class __attribute__((visibility("hidden"))) Model::Impl : public Generator {
 public:
  using Generator::Generator;
};

Model::Model(const std::string& name, const ModelOptions& options)
    : impl_(std::make_unique<Impl>(name, options)) {
  impl_->load();
}

Model::Model(Model&&) noexcept = default;
Model& Model::operator=(Model&&) noexcept = default;
Model::~Model() = default;

Answer Model::generate(std::string_view prompt, const AnswerOptions& options) {
  return impl_->answer(impl_->prompter().text_request({std::string(prompt)}, options), options);
}

Answer Model::chat(const std::vector<Message>& messages, const AnswerOptions& options) {
  return impl_->answer(impl_->prompter().chat_request(messages, options), options);
}

size_t Model::context() const { return impl_->context(); }

}  // namespace sluice
