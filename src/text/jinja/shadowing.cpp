#include "text/jinja/shadowing.h"

namespace sluice::jinja {
namespace {

using Names = std::set<std::string>;

class Frame {
 public:
  Frame(const Frame* outer, Names parameters) : outer_(outer), names_(std::move(parameters)) {}

  void analyse(Node& block) {
    visit(block, false);
    if (inner_.empty()) return;
    for (auto& [body, parameters] : inner_) Frame(this, std::move(parameters)).analyse(*body);
    std::vector<Node> statements;
    statements.reserve(shadowed_.size());
    for (const std::string& name : shadowed_) {
      statements.push_back({Form::assignment,
                            block.line,
                            {{Form::variable, block.line, {}, name}, {Form::literal, block.line}}});
    }
    block.children.insert(block.children.begin(), statements.begin(), statements.end());
  }

 private:
  static void add_targets(const Node& target, Names& names) {
    if (target.form == Form::variable || target.form == Form::named) names.insert(target.name);
    for (size_t i = 0; target.form == Form::tuple && i < target.children.size(); ++i)
      add_targets(target.children[i], names);
  }

  bool knows(const std::string& name) const {
    return names_.contains(name) || (outer_ && outer_->knows(name));
  }

  void store(const std::string& name, bool is_conditional) {
    if (!is_conditional && !knows(name)) shadowed_.push_back(name);
    names_.insert(name);
  }

  void visit(Node& node, bool is_conditional) {
    std::vector<Node>& parts = node.children;
    Names targets;
    if (node.form == Form::variable) {
      names_.insert(node.name);
    } else if (node.form == Form::assignment && parts[0].form != Form::attribute) {
      visit(parts[1], is_conditional);
      add_targets(parts[0], targets);
      for (const std::string& name : targets) store(name, is_conditional);
    } else if (node.form == Form::loop) {
      visit(parts[1], is_conditional);
      add_targets(parts[0], targets);
      inner_.insert(inner_.end(), {{&parts[3], targets}, {&parts[4], {}}});
    } else if (node.form == Form::macro || node.form == Form::with || node.form == Form::capture) {
      if (node.form == Form::macro) store(node.name, is_conditional);
      for (size_t i = 0; i + 1 < parts.size(); ++i) {
        node.form == Form::with&& i % 2 == 1 ? visit(parts[i], is_conditional)
                                             : add_targets(parts[i], targets);
      }
      inner_.emplace_back(&parts.back(), targets);
    } else {
      for (Node& part : parts) visit(part, is_conditional || node.form == Form::branch);
    }
  }

  const Frame* outer_;
  Names names_;
  std::vector<std::string> shadowed_;
  std::vector<std::pair<Node*, Names>> inner_;  // each block that has a scope, with its parameters
};

}  // namespace

void shadow_assigned_names(Node& body) { Frame(nullptr, {}).analyse(body); }

}  // namespace sluice::jinja
