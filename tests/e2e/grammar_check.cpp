// For test_schema_values.py. Each line of input is an object with a `schema`, some `texts` and a
// number of `walks`. The answer says which texts the grammar accepts, and gives a random one for
// each walk that ends.

#include <algorithm>
#include <iostream>
#include <nlohmann/json.hpp>
#include <ranges>

#include "base/error.h"
#include "base/random.h"
#include "text/chat/reply_grammar.h"
#include "text/grammar/matcher.h"

namespace sluice {
namespace {

// Left to chance, values would nest for ever and a pattern's literal text would never come up.
// Nothing if it still goes on too long.
std::optional<std::string> random_text(Matcher& matcher, uint64_t seed) {
  constexpr std::array<std::string_view, 4> favourites = {"\"]}", "\".py@:", "", ""};
  std::string text;
  for (Matcher::State state = matcher.start(); text.size() < 600;) {
    const uint64_t bits = random_bits(seed, text.size());
    if (matcher.must_end(state) || (matcher.may_end(state) && bits % 8 == 0)) return text;
    const auto allows = [&](int byte) {
      return matcher.next(state, static_cast<uint8_t>(byte)) != Matcher::dead;
    };
    std::string allowed;
    std::ranges::copy_if(favourites[bits / 8 % (text.size() < 40 ? 4 : 2)],
                         std::back_inserter(allowed), allows);
    if (allowed.empty())
      std::ranges::copy_if(std::views::iota(0, 256), std::back_inserter(allowed), allows);
    invariant(!allowed.empty(), "the grammar has a dead end");
    text += allowed[bits / 32 % allowed.size()];
    state = matcher.next(state, static_cast<uint8_t>(text.back()));
  }
  return std::nullopt;
}

Json check(const Json& request) {
  const auto [grammar, root] =
      reply_grammar({.schema = std::make_shared<Json>(request.at("schema"))}).value();
  Matcher matcher(*grammar, root);
  Json answer = {{"accepts", Json::array()}, {"walks", Json::array()}};
  for (const std::string text : request.at("texts"))
    answer["accepts"].push_back(matcher.may_end(matcher.next(matcher.start(), text)));
  for (size_t seed = 0; seed < request.at("walks"); ++seed) {
    if (const auto text = random_text(matcher, seed)) answer["walks"].push_back(*text);
  }
  return answer;
}

}  // namespace
}  // namespace sluice

int main() try {
  for (std::string line; std::getline(std::cin, line);)
    std::cout << sluice::check(sluice::Json::parse(line)) << '\n' << std::flush;
} catch (const std::exception& error) {
  std::cerr << error.what() << '\n';
  return 1;
}
