#include "text/jinja/evaluator.h"

#include <algorithm>
#include <list>
#include <span>

#include "base/error.h"
#include "text/jinja/builtins.h"
#include "text/jinja/limits.h"
#include "text/jinja/print.h"

namespace sluice::jinja {
namespace {

// The variables of the template, one call of a macro or one turn of a loop. `if` opens none.
struct Scope {
  explicit Scope(const Scope* outer_scope) : outer(outer_scope) {}
  Scope(const Scope&) = delete;
  Scope& operator=(const Scope&) = delete;

  size_t index_of(std::string_view name) const {
    spend_steps(variables.size() * (1 + name.size() / 32) / 8);
    return std::ranges::find(variables, name, &Variable::first) - variables.begin();
  }

  const Value* find_here(std::string_view name) const {
    const size_t index = index_of(name);
    return index < variables.size() ? &variables[index].second : nullptr;
  }

  void set(std::string_view name, Value value) {
    const size_t index = index_of(name);
    if (index == variables.size()) variables.emplace_back(name, Value());
    variables[index].second = std::move(value);
  }

  using Variable = std::pair<std::string_view, Value>;
  const Scope* outer;
  std::vector<Variable> variables;
  // Macros hold this weakly: a strong hold would be a cycle, and one may outlive its scope.
  std::shared_ptr<const Scope*> handle;
};

enum class Flow { onward, break_loop, continue_loop };

class Evaluator {
 public:
  explicit Evaluator(const Entries& variables) : variables_(variables) {}

  size_t line() const { return line_; }

  MarkedText capture(const Node& block, const Scope* outer) {
    Scope scope(outer);
    MarkedText out;
    execute(block, scope, out);
    return out;
  }

 private:
  Flow execute(const Node& node, Scope& scope, MarkedText& out) {
    line_ = node.line;
    spend_steps(1);
    const Nesting nesting(depth_, max_evaluation_depth);
    const std::vector<Node>& parts = node.children;
    switch (node.form) {
      case Form::block:
        for (const Node& statement : parts) {
          if (const Flow flow = execute(statement, scope, out); flow != Flow::onward) return flow;
        }
        break;
      case Form::output:
        append(out, to_text(evaluate(parts[0], scope)));
        break;
      case Form::branch:
        for (size_t i = 0; i < parts.size(); i += 2) {
          if (evaluate(parts[i], scope).truthy()) return execute(parts[i + 1], scope, out);
        }
        break;
      case Form::assignment:
        assign(parts[0], evaluate(parts[1], scope), scope);
        break;
      case Form::macro:
        define_macro(node, scope);
        break;
      case Form::loop:
        return run_loop(node, scope, out);
      case Form::with:
        return run_with(node, scope, out);
      case Form::break_loop:
        return Flow::break_loop;
      case Form::continue_loop:
        return Flow::continue_loop;
      default:
        invariant(false, "an expression stands where a statement should");
    }
    return Flow::onward;
  }

  void assign(const Node& target, const Value& value, Scope& scope) {
    if (target.form == Form::variable) return scope.set(target.name, value);
    if (target.form == Form::attribute) {
      const Value object = evaluate(target.children[0], scope);
      if (!object.is<Namespace>()) object.fail_not("a namespace");
      return store(*object.get<Namespace>()->entries, Text::literal(target.name), value);
    }
    const Items items = iterate(value);
    if (items.size() != target.children.size()) {
      fail("expected {} values to unpack, but found {}", target.children.size(), items.size());
    }
    for (size_t i = 0; i < items.size(); ++i) assign(target.children[i], items[i], scope);
  }

  Flow run_loop(const Node& node, const Scope& outer, MarkedText& out) {
    const Node& target = node.children[0];
    const Node& condition = node.children[2];
    const auto is_skipped = [&](const Value& item) {
      if (condition.form == Form::literal) return !condition.value.truthy();
      Scope scope(&outer);
      assign(target, item, scope);
      return !evaluate(condition, scope).truthy();
    };
    // `loop` must know the items to come. Without it, the condition sees what earlier turns did.
    const bool reads_loop = !node.name.empty();
    // Jinja tests an item only after the turn before it, so each is tested again then.
    std::list<std::pair<Value, bool>> verdicts;
    const auto confirm_next = [&] {
      for (bool skipped = true; skipped && !verdicts.empty(); verdicts.pop_front()) {
        skipped = is_skipped(verdicts.front().first);
        if (skipped != verdicts.front().second)
          fail("a loop that reads `loop` changes its own condition");
      }
    };
    Value sequence = evaluate(node.children[1], outer);
    if (!sequence.is_sequence(SequenceKind::list) ||
        (reads_loop && condition.form != Form::literal)) {
      Items items = iterate(sequence);
      if (reads_loop && condition.form != Form::literal) {
        for (const Value& item : items) verdicts.emplace_back(item, is_skipped(item));
        std::erase_if(items, is_skipped);
      }
      sequence = Sequence{std::move(items)};
    }
    const Items& items = sequence.get<Sequence>()->items;
    // As in Jinja, only a turn that reaches the end of its block keeps `else` from running.
    bool finished_a_turn = false;
    for (size_t i = 0; i < items.size(); ++i) {
      spend_steps(1);
      confirm_next();
      if ((!reads_loop || condition.form == Form::literal) && is_skipped(items[i])) continue;
      Scope scope(&outer);
      if (reads_loop) scope.set("loop", Loop{sequence, i});
      assign(target, items[i], scope);
      const Flow flow = execute(node.children[3], scope, out);
      if (flow == Flow::break_loop) break;
      finished_a_turn |= flow == Flow::onward;
      if (i + 1 == items.size()) confirm_next();
    }
    if (finished_a_turn) return Flow::onward;
    Scope scope(&outer);
    return execute(node.children[4], scope, out);
  }

  Flow run_with(const Node& node, const Scope& outer, MarkedText& out) {
    Scope scope(&outer);
    for (size_t i = 0; i + 1 < node.children.size(); i += 2) {
      assign(node.children[i], evaluate(node.children[i + 1], outer), scope);
    }
    return execute(node.children.back(), scope, out);
  }

  void define_macro(const Node& node, Scope& scope) {
    if (!scope.handle) scope.handle = std::make_shared<const Scope*>(&scope);
    scope.set(node.name, Function{[this, &node, handle = std::weak_ptr(scope.handle)](
                                      const Value&, const Arguments& arguments) {
                if (handle.expired())
                  fail("the macro `{}` is called after its block has ended", node.name);
                return call_macro(node, *handle.lock(), arguments);
              }});
  }

  Value call_macro(const Node& macro, const Scope* outer, const Arguments& arguments) {
    const std::span parameters(macro.children.data(), macro.children.size() - 1);
    if (arguments.positional.size() > parameters.size()) {
      fail("the macro `{}` takes at most {} arguments", macro.name, parameters.size());
    }
    spend_steps(parameters.size() * (1 + arguments.named.size()));
    Scope scope(outer);
    for (size_t i = 0; i < arguments.positional.size(); ++i) {
      scope.set(parameters[i].name, arguments.positional[i]);
    }
    for (const auto& [name, value] : arguments.named) {
      if (scope.find_here(name) || std::ranges::count(parameters, name, &Node::name) == 0) {
        fail("the macro `{}` does not expect the argument `{}`", macro.name, name);
      }
      scope.set(name, value);
    }
    for (const Node& parameter : parameters) {
      if (scope.find_here(parameter.name)) continue;
      scope.set(parameter.name, Undefined{parameter.name});
      for (const Node& value : parameter.children)
        scope.set(parameter.name, evaluate(value, scope));
    }
    return Text(capture(macro.children.back(), &scope));
  }

  Value evaluate(const Node& node, const Scope& scope) {
    line_ = node.line;
    spend_steps(1);
    const Nesting nesting(depth_, max_evaluation_depth);
    const std::vector<Node>& parts = node.children;
    switch (node.form) {
      case Form::literal:
        return node.value;
      case Form::variable:
        return variable(node.name, scope);
      case Form::capture:
        return Text(capture(parts[0], &scope));
      case Form::comparison:
        return compare(node, scope);
      case Form::logical_not:
        return !evaluate(parts[0], scope).truthy();
      case Form::conditional:
        return evaluate(parts[evaluate(parts[0], scope).truthy() ? 1 : 2], scope);
      case Form::logical_and:
      case Form::logical_or: {
        Value left = evaluate(parts[0], scope);
        if (left.truthy() == (node.form == Form::logical_or)) return left;
        return evaluate(parts[1], scope);
      }
      case Form::list:
      case Form::tuple:
      case Form::dict:
        return collect(node, evaluate_all(parts, scope).positional);
      default: {
        const Value subject = evaluate(parts[0], scope);
        return apply(node, subject, evaluate_all(std::span(parts).subspan(1), scope));
      }
    }
  }

  Arguments evaluate_all(std::span<const Node> nodes, const Scope& scope) {
    Arguments values;
    for (const Node& node : nodes) {
      if (node.form == Form::named) {
        values.named.emplace_back(node.name, evaluate(node.children[0], scope));
      } else {
        values.positional.push_back(evaluate(node, scope));
      }
    }
    return values;
  }

  static Value collect(const Node& node, Items items) {
    if (node.form == Form::list) return Sequence{std::move(items)};
    if (node.form == Form::tuple) return Sequence{std::move(items), SequenceKind::tuple};
    Dict dict;
    for (size_t i = 0; i < items.size(); i += 2) store(dict.entries, items[i], items[i + 1]);
    return dict;
  }

  Value apply(const Node& node, const Value& subject, const Arguments& arguments) {
    line_ = node.line;
    const Items& operands = arguments.positional;
    switch (node.form) {
      case Form::attribute:
        return get_attribute(subject, node.name);
      case Form::item:
        return get_item(subject, operands[0]);
      case Form::slice:
        return get_slice(subject, operands[0], operands[1], operands[2]);
      case Form::filter:
        return apply_filter(node.name, subject, arguments);
      case Form::test:
        return apply_test(node.name, subject, arguments);
      case Form::binary:
        return operate(node.op, subject, operands[0]);
      case Form::sign:
        if (!subject.is_number()) subject.fail_not("a number");
        return operate(Operator::multiply, subject, node.value);
      default:
        invariant(node.form == Form::call, "a statement stands where an expression should");
        const auto* function = subject.get<Function>();
        if (!function) subject.fail_not("a function");
        return function->call(function->self, arguments);
    }
  }

  bool compare(const Node& node, const Scope& scope) {
    Value left = evaluate(node.children[0], scope);
    for (const Node& link : std::span(node.children).subspan(1)) {
      Value right = evaluate(link.children[0], scope);
      if (!operate(link.op, left, right).truthy()) return false;
      left = std::move(right);
    }
    return true;
  }

  Value variable(std::string_view name, const Scope& innermost) {
    for (const Scope* scope = &innermost; scope; scope = scope->outer) {
      if (const Value* value = scope->find_here(name)) return *value;
    }
    if (const Value* value = lookup(variables_, name)) return *value;
    return find_function(name, namespaces_).value_or(Undefined{name});
  }

  const Entries& variables_;
  std::deque<Entries> namespaces_;
  size_t depth_ = 0;
  size_t line_ = 1;
};

}  // namespace

MarkedText render(const Program& program, const Entries& variables) {
  Evaluator evaluator(variables);
  try {
    return evaluator.capture(program.body, nullptr);
  } catch (const Refusal&) {
    throw;
  } catch (const Error& error) {
    fail("The chat template fails at line {}: {}.", evaluator.line(), error.what());
  }
}

}  // namespace sluice::jinja
