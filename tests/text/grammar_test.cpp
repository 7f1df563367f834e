// tests/e2e/server/test_schemas.py checks that what a grammar allows is valid. These check that it
// allows what it should.

#include <fmt/format.h>
#include <gtest/gtest.h>
#include <rapidcheck.h>

#include <nlohmann/json.hpp>

#include "text/chat/reply_grammar.h"
#include "text/grammar/matcher.h"

namespace sluice {
namespace {

bool allows(const std::string& schema, std::string_view text) {
  const auto [grammar, root] =
      *reply_grammar({.schema = std::make_shared<Json>(Json::parse(schema))});
  Matcher matcher(*grammar, root);
  return matcher.may_end(matcher.next(matcher.start(), text));
}

TEST(Grammar, AllowsJsonAsModelsWriteIt) {
  const Json value =
      Json::parse(R"({"a": [1, -2.5e-7, null, {}], "é\n": "\"😀\\", "b": [[true]]})");
  for (const int indent : {-1, 2, 4}) {
    for (const bool ascii : {false, true})
      EXPECT_TRUE(allows("{}", value.dump(indent, ' ', ascii)));
  }
  for (const char* bad : {"[1,]", "01", "\"\n\"", "\"\xC3\"", R"("\ud800")", "{a:1}", ""})
    EXPECT_FALSE(allows("{}", bad)) << bad;
}

TEST(Grammar, AllowsExactlyTheNumbersWithinBounds) {
  EXPECT_TRUE(rc::check([] {
    const auto any = rc::gen::inRange(-1200, 1200);
    const int low = *any;
    const int high = low + 1 + std::abs(*any);
    for (const int value : {*any, low, low + 1, high, high + 1}) {
      const bool inside = value > low && value <= high;
      const auto schema = R"({{"type": "{}", "exclusiveMinimum": {}, "maximum": {}}})";
      RC_ASSERT(allows(fmt::format(fmt::runtime(schema), "integer", low, high),
                       std::to_string(value)) == inside);
      RC_ASSERT(allows(fmt::format(fmt::runtime(schema), "number", low / 8.0, high / 8.0),
                       fmt::format("{}", value / 8.0)) == inside);
    }
  }));
}

TEST(Grammar, FindsAPatternAnywhereUnlessItIsAnchored) {
  EXPECT_TRUE(allows(R"({"pattern": "^https://"})", R"("https://a.b")"));
  EXPECT_FALSE(allows(R"({"pattern": "^https://"})", R"(" https://")"));
  EXPECT_TRUE(allows(R"({"pattern": "[.]py$"})", R"("a.py.py")"));
  EXPECT_TRUE(allows(R"({"pattern": "@"})", R"("a@\né")"));
  EXPECT_FALSE(allows(R"({"pattern": "@"})", R"("a")"));
}

TEST(Grammar, AllowsAnyOptionalPropertyToBeLeftOut) {
  const auto schema = R"({"properties": {"a": {}, "b": {}, "c": {}}, "required": ["b"]})";
  for (const char* text : {R"({"b":1})", R"({"a":1,"b":1})", R"({"b":1,"c":1})"})
    EXPECT_TRUE(allows(schema, text)) << text;
  EXPECT_FALSE(allows(schema, R"({"a":1,"c":1})"));
}

}  // namespace
}  // namespace sluice
