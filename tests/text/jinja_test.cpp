#include <ctime>
#include <nlohmann/json.hpp>

#include "support/files.h"
#include "text/chat_template.h"
#include "text/jinja/limits.h"

namespace sluice {
namespace {

std::string render(const std::string& source, const Json& request = Json::object()) {
  return ChatTemplate(source, {{"bos_token", "<s>"}}).render(request).text;
}

std::string repeated(std::string_view piece, size_t count) {
  std::string text;
  while (count-- > 0) text += piece;
  return text;
}

void expect_error(const std::string& source, std::string_view words) {
  EXPECT_THAT([&] { render(source); }, fails_with(words)) << source.substr(0, 200);
}

TEST(Jinja, RendersAndRefusesWhatTransformersDoes) {
  const Json golden = read_json(test_data("templates/golden.json"));
  ASSERT_FALSE(golden.at("snippets").empty());
  for (const Json& feature : golden.at("snippets")) {
    for (const auto& snippet : feature.items()) {
      SCOPED_TRACE(snippet.key());
      const auto run = [&] { return render(snippet.key(), golden.at("variables")); };
      if (snippet.value().is_null()) {
        EXPECT_THAT(run, fails_with("at line 1"));
      } else {
        EXPECT_NO_THROW(EXPECT_EQ(run(), snippet.value().get<std::string>()));
      }
    }
  }
}

TEST(Jinja, MarksFollowTheRequestsBytes) {
  const Json request = Json::parse(R"({"s": " a<b ", "d": {"k": "\n"}, "format": "%%"})");
  constexpr std::pair<const char*, const char*> cases[] = {
      {"'x' + s + bos_token ~ s", "x« a<b »<s>« a<b »"},
      {"('x' + s + 'y')[2:]", "«a<b »y"},
      {"('x' + s)[::-1]", "« b<a »x"},
      {"(' x' + s) | trim | upper", "X« A<B»"},
      {"s.split('<') | join('<')", "« a»<«b »"},
      {"('x<' + s).rsplit('<', 1)[0]", "x<« a»"},
      {"s.replace('<', 'x') ~ 'xyz' | replace('y', s)", "« a»x«b »x« a<b »z"},
      {"d | tojson", R"({"«k»": "«\n»"})"},
      {"d", R"({'«k»': '«\n»'})"},
      {"'x{}y'.format(s) ~ '%sz' % s", "x« a<b »y« a<b »z"},
      {"(s + '{}').format(1)", "« a<b »1"},
      {"('x' + d.k + 'y') | indent(1)", "x«\n» y"},
      {"'<' | safe + s", "<« a&lt;b »"},
      {"quoted(d | first)", "(«k»)"},
      {"strftime_now(format)", "«%»"},
  };
  for (const auto& [expression, expected] : cases) {
    const std::string macro = "{% macro quoted(x) %}({{ x }}){% endmacro %}";
    auto [text, data] =
        ChatTemplate(macro + "{{ " + expression + " }}", {{"bos_token", "<s>"}}).render(request);
    for (; !data.empty(); data.pop_back()) {
      text.insert(data.back().end, "»").insert(data.back().begin, "«");
    }
    EXPECT_EQ(text, expected) << expression;
  }
}

TEST(Jinja, TellsTheTime) {
  const std::time_t before = std::time(nullptr);
  const std::time_t told = std::stoll(render("{{ strftime_now('%s') }}"));
  EXPECT_LE(before, told);
  EXPECT_LE(told, std::time(nullptr));
}

TEST(Jinja, ErrorsGiveTheLine) {
  expect_error("a\n{# \n #}{{ 1 +\n ) }}", "line 4: expected a value, but found `)`");
  expect_error("{% macro m() %}\n{{ a.b }}{% endmacro %}\n{{ m() }}",
               "line 2: the undefined `a` has no `b`");
  expect_error("\n{% include 'a' %}", "line 2: the tag `include` is out of place or not supported");
  expect_error("{{ '{:>4}'.format(1) }}", "not supported");
  expect_error("\xFF", "not UTF-8");
  EXPECT_THAT([] { render("{{ raise_exception('No ' ~ 1) }}"); },
              testing::ThrowsMessage<Error>(testing::StrEq("No 1")));
}

TEST(Jinja, RefusesDeepNesting) {
  constexpr size_t many = 20'000;
  for (const char* opener : {"(", "[", "{1:", "-", "not ", "f(", "1 if 1 else "}) {
    expect_error(
        "{{ " + repeated(opener, many) + "1" + repeated("}", opener[0] == '{' ? many : 0) + " }}",
        "nests deeper");
  }
  for (const char* link : {"+1", " and 1", "|abs", ".a", "[0]", "()", " if 1"}) {
    expect_error("{{ x" + repeated(link, many) + " }}", "nests deeper");
  }
  expect_error(repeated("{% if 1 %}", many), "nests deeper");
  expect_error("{% set " + repeated("(", many) + " %}", "nests deeper");
  expect_error("{% macro m() %}{{ m() }}{% endmacro %}{{ m() }}", "nests deeper");
  for (const std::string wrapped : {"[n.a]", "{1: n.a}", "[n.a].count"}) {
    expect_error("{% set n = namespace() %}{% for i in range(999) %}{% set n.a = " + wrapped +
                     " %}{% endfor %}",
                 "nests deeper");
  }
}

TEST(Jinja, RefusesRunawayWork) {
  const auto doubling = [](const std::string& twice, const std::string& then) {
    return "{% set n = namespace(a='x', b='x') %}{% for i in range(99) %}" + twice +
           "{% endfor %}" + then;
  };
  expect_error(std::string(jinja::max_source_bytes + 1, ' '), "larger than the limit");
  expect_error("{{ range(100001) }}", "limit of 100,000 items");
  expect_error(
      "{% set r = range(99999) | list %}{% for a in r %}{% for b in r %}{% endfor %}{% endfor %}",
      "steps");
  expect_error("{{ ('x' * 9999) * 10 ** 18 }}", "more than the limit");
  expect_error("{{ [1] * 10 ** 18 }}", "more than the limit");
  expect_error(doubling("{% set n.a = n.a + n.a %}", ""), "more than the limit");
  expect_error(doubling("{% set n.a = [n.a, n.a] %}", "{{ n.a }}"), "steps");
  expect_error(doubling("{% set n.a = [n.a, n.a] %}{% set n.b = [n.b, n.b] %}", "{{ n.a == n.b }}"),
               "steps");
}

TEST(Jinja, SurvivesCyclesAndEscapedMacros) {
  const std::string start = "{% set n = namespace() %}";
  expect_error(start + "{% set n.a = [n] %}{{ n.a }}", "found a namespace");
  expect_error(start +
                   "{% for i in [1] %}{% macro m() %}{{ i }}{% endmacro %}{% set n.m = m %}{% "
                   "endfor %}{{ n.m() }}",
               "after its block has ended");
}

TEST(Jinja, IntegersNeverWrap) {
  const std::string least = "{% set m = -9223372036854775807 - 1 %}";
  for (const char* sum : {"m - 1", "m + m", "-m", "m // -1", "m | abs", "2 ** 63", "1e19 | int"}) {
    expect_error(least + "{{ " + sum + " }}", "does not fit in 64 bits");
  }
  EXPECT_EQ(render(least + "{{ m % -1 }}{{ 'ab'[m:] }}{{ 'ab'[::m] }}{{ [1][m] }}{{ range(-1, m, m "
                           "+ 2) | length }}"),
            "0abb2");
}

}  // namespace
}  // namespace sluice
