"""Writes tests/data/templates/golden.json: what `transformers` renders for our own templates."""

import json
from pathlib import Path
from typing import Any

from tokenizers import Tokenizer, models
from transformers import PreTrainedTokenizerFast

FOLDER = Path(__file__).parents[1] / "data" / "templates"

VARIABLES: dict[str, Any] = {
    "messages": [{"role": "user", "content": "Hi"}],
    "word": "héllo 世界😀",
    "padded": "\u3000\u00a0 a  b\x1f\n",
    "tricky": 'it\'s "x" \\ \n\t\x01\x7f\u200b<é😀>',
    "floats": [1.0, -0.0, 0.1, 1e15, 1e16, 1e-4, 1e-5, 1.5e300, 2**64 - 1],
    "schema": {"type": "array", "items": {"b": None, "a": [True, {}]}, "pop": 1, "e": []},
    "people": [{"name": "bo", "age": 3}, {"name": "Al", "age": 5}, {"name": "Cy", "age": 3}],
}

# A snippet that `transformers` refuses is recorded as null, and Sluice must refuse it too.
SNIPPETS = {
    "whitespace": [
        "a\n  {% if 1 %}\n  b\n  {% endif %}\n  {{ 1 }}\nc {% if 1 %} d{% endif %}\n\n",
        "a \n {%- if 1 -%} \n b \n {{- 1 -}} \n c\n  {%+ endif +%}\nd",
        "  {# x #}\na {#- x -#} b\r\nc\r {#+ x +#}\n{{ 1 }}  {% if 1 %}e{% endif %}{ }",
        "{% raw %}\n{{ a }}{% if %}\n  {% endraw %}\nb {%- raw -%} c {%- endraw %}",
    ],
    "literals": [
        r"""{{ 'a\n\x41\u00e9\101\q\'' "}}" }}{{ {'a': {'b': 1}} }}{{ 1_000 }}{{ 2.5e3 }}""",
        "{{ (1,) }}{{ () }}{{ 1, none }}{{ [True, false, x,] }}{{ [[1, [2]]].0.1.0 }}",
        '{{ floats }}{{ schema }}{{ [tricky, word, padded, "it\'s"] }}',
    ],
    "operators": [
        "{{ [1 + 2 * 3, 2 ** 3 ** 2, -2 ** 2, 7 / 2, 2 ** -1, 1 + true, 1 ~ 2 * 3, -1 | abs] }}",
        "{{ [-7 // 2, -7 % 2, 7 % -2, 7 // -1, -7.5 // 2, -7.5 % 2, 1.5 - 1] }}",
        "{{ [0 or 'a', 1 and [], not 1 == 2, not 0 and 0, 1 < 2 < 2, 3 >= 3.0, 'a' < 'é'] }}",
        "{{ ['世' in word, 2 not in [1], 'pop' in schema, [1] == (1,), [1, 2] < [1, 3]] }}",
        "{{ ['ab' * 2, 2 * [1], [1] + [2], 'a' * -1, {'a': 1, 'b': 2} == {'b': 2, 'a': 1}] }}",
        "{{ 1 if 0 }}|{{ 1 if 0 else 2 if 0 else 3 }}",
        "{% set a = 'a' + 'b' %}{% set b = a + 'c' %}{{ [a + 'd', b + b, b + 'e', a, b] }}",
        "{{ 'a' + 1 }}",
        "{{ 1 < 'a' }}",
        "{{ 1 % 0 }}",
        "{{ 1 in none }}",
    ],
    "indexing": [
        "{{ [word[1], word[-1], word[9], word[1:7], word[-3:], word[::-1], word | length] }}",
        "{{ [word[-99:2], word[5:2], word[:99], word[7:1:-2], word[-10]] }}",
        "{% set a = [1, 2, 3] %}{{ [a[::-1], a[1:], a[:-1], a[-1], a[3], a[9::-2], a[::9]] }}",
        "{{ [schema.items is callable, schema['items'], schema.pop, schema['pop']] }}",
        "{{ tools[1:] }}",
    ],
    "undefined": [
        "{{ x }}{{ [x | length, x ~ 1, x == y, 1 in x, x | list, none.a, x | trim, not x] }}",
        "{{ [tools, documents, add_generation_prompt, bos_token, x | items | list] }}",
        "{{ x.a }}",
        "{{ x[0] }}",
        "{{ x + 'a' }}",
        "{{ x | tojson }}",
        "{{ people.append(1) }}",
    ],
    "loops": [
        "{% for c in 'ab' %}{{ [loop.index, loop.index0, loop.first, loop.last, loop.length,"
        " loop.revindex, loop.previtem, loop.nextitem, loop.cycle(7, 8)] }}{% endfor %}",
        "{% for i in range(9) if i is odd %}{% if i == 3 %}{% continue %}{% elif i == 7 %}"
        "{% break %}{% endif %}{{ i }}/{{ loop.length }} {% endfor %}",
        "{% for k, v in schema.items() %}{{ k }}{% else %}-{% endfor %}"
        "{% for i in x %}{% else %}-{% endfor %}",
        "{% for i in [1] %}{% break %}{% else %}+{% endfor %}",
        "{% set n = namespace(on=1) %}{% for i in [1, 2] if n.on %}{{ i }}{% set n.on = 0 %}"
        "{% endfor %}{{ range(5, 0, -2) | list }}",
        "{% for i in none %}{% endfor %}",
        "{% for a, b in [[1]] %}{% endfor %}",
    ],
    "scopes": [
        "{% set a = 1 %}{% for i in [1, 2] %}{% set a = a + i %}{{ a }}{% endfor %}{{ a }}{{ i }}",
        "{% if 1 %}{% set a, b = 1, 2 %}{% endif %}{% with a = b, c = a %}{{ a }}{{ c }}"
        "{% endwith %}{{ a }}",
        "{% set a | trim | upper %} x{% set b = 1 %} {% endset %}{{ a }}{{ b }}"
        "{% filter lower %}Y{% endfilter %}{% generation %}z{% endgeneration %}",
        "{% macro m(a, b=a + 1, c=none) %}{{ [a, b, c, late, i] }}{% endmacro %}{% set late = 9 %}"
        "{% for i in [1] %}{{ m(1) }}{{ m(c=3, a=2) | length }}{% endfor %}",
        "{% macro m(n) %}{{ n }}{{ m(n - 1) if n }}{% endmacro %}{{ m(40) }}",
        "{% set n = namespace({'a': 1}, b=2) %}{% set n.me = n %}{{ n.me.me.a + n['b'] }}"
        "{{ dict([('a', 1)], b=2) }}",
        "{% macro m() %}{% endmacro %}{{ m(1) }}",
        "{% set schema.a = 1 %}",
    ],
    "json": [
        "{{ tricky | tojson }}{{ tricky | tojson(ensure_ascii=true) }}{{ floats | tojson }}",
        "{{ schema | tojson(indent=2) }}{{ schema | tojson(indent=0) }}{{ {1: (2,)} | tojson }}",
        "{{ schema | tojson(separators=(',', ':'), sort_keys=true) }}",
        "{{ people | map(attribute='age') | tojson }}",
    ],
    "filters": [
        "{{ [padded | trim, 'xax' | trim('x'), 'straße' | upper, 'ΟΔΟΣ İ' | lower] }}",
        "{{ [\"it's a-b\" | title, 'éA b' | capitalize, 121 | replace(1, 3, 1), none | string] }}",
        "{{ [x | default(1), none | d(1), '' | default(1, true), people | join('+', 'age')] }}",
        "{{ people | selectattr('age', 'eq', 3) | map(attribute='name') | map('upper') | list }}",
        "{{ people | rejectattr('x') | map(attribute='x', default=0) | select('in', [0]) | list }}",
        "{% set g = [0, 1, 2, 3] | select %}{{ [g | first, g | list, g | list, not g] }}",
        "{{ [people | sort(attribute='name'), people | sort(true, attribute='age')] }}",
        "{{ [{'b': 1, 'A': 2, 'C': 0} | dictsort, {'a': 2, 'b': 1} | dictsort(by='value')] }}",
        "{{ [['a', 'A', 'b'] | unique | list, [2, 1] | min, 'aB' | max, people | sum('age')] }}",
        "{{ [word | first, word | last, [] | first, word | reverse, [1, 2] | reverse | list] }}",
        "{{ [' 4' | int, '4.7' | int, 'x' | int(7), -2.9 | int, '1e2' | float, none | float] }}",
        "{{ [2.5 | round, 2.675 | round(2), 2.11 | round(1, 'ceil'), 3 | round] }}",
        "{{ 'a\\n\\nb\\n' | indent(2) }}{{ 'a\\n\\nb' | indent('>', first=true, blank=true) }}",
        "{{ '<' | safe + tricky }}{{ '<' | safe ~ '<' }}{{ '<&' | e | e }}",
        "{{ '%s %r %d%% %.2f' % (word, 'a', 2.9, 1) }}{{ '%s' % [1] }}{{ '%s!' | format(1) }}",
        "{{ 1 | nonesuch }}",
    ],
    "tests": [
        "{% for v in [x, none, true, 0, 1.5, 'a', [], {}, schema.keys()] %}{{ [v is defined,"
        " v is none, v is true, v is boolean, v is number, v is integer, v is float, v is string,"
        " v is mapping, v is iterable, v is not sequence, v is sameas false] }}{% endfor %}",
        "{{ [6 is divisibleby 3, 3 is even, 1 is lt(2), 'a1' is lower, '1' is upper] }}",
    ],
    "methods": [
        "{{ [padded.split(), padded.split(none, 1), 'a,,b'.split(','), 'a,b,c'.split(',', 1)] }}",
        "{{ ['aéébééc'.rsplit('éé', 1), 'a\\r\\nb\\u2028\\n'.splitlines(), '-'.join(word)] }}",
        "{{ [padded.lstrip(), padded.rstrip(), word.strip('😀h'), word.replace('', '.')] }}",
        "{{ [word.startswith(('x', 'hé')), word.endswith('x'), word.removeprefix('h')] }}",
        "{{ [word.find('世'), word.rfind('l'), word.find('x'), word.count('l'), tricky.title()] }}",
        "{{ '{}{{{}}}'.format(1, word) }}{{ '{1}{0}{a}'.format(1, 2, a=none) }}",
        "{{ [schema.get('x'), schema.get('x', 1), schema.values() | list, [1, 2].index(2)] }}",
    ],
    "syntax": ["{% if 1 %}", "{{ 1 + }}", "{{ 'a }}", "{# a", "{% endfor %}", "{% break %}"],
}

TOOL = {"name": "weather", "description": "It's <hot>", "parameters": {"type": "object"}}
CALL = {"function": {"name": "weather", "arguments": {"city": "Köln", "days": 1.5}}}
TURNS: list[dict[str, Any]] = [
    {"role": "system", "content": " Be brief.\n"},
    {"role": "user", "content": "Rain in Köln?"},
    {"role": "assistant", "content": None, "reasoning": "Look.", "tool_calls": [CALL]},
    {"role": "tool", "content": "雨"},
    {"role": "assistant", "content": "<think>Easy.</think>\nYes."},
    {"role": "user", "content": "Thanks"},
]
CONVERSATIONS: list[dict[str, Any]] = [
    {"messages": TURNS[1:2], "enable_thinking": False},
    {"messages": TURNS[:4], "tools": [TOOL]},
    {"messages": TURNS, "tools": [TOOL], "add_generation_prompt": False},
    {"messages": TURNS[1:2] + TURNS[:1]},
]


def render(source: str, request: dict[str, Any]) -> str | None:
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=Tokenizer(models.BPE()), bos_token="<s>")
    variables = {"add_generation_prompt": True, **request}
    messages = variables.pop("messages")
    try:
        return str(
            tokenizer.apply_chat_template(
                messages, chat_template=source, tokenize=False, **variables
            )
        )
    except Exception as error:  # A template can raise any of Python's errors.
        print(f"Refused: {source[:60]!r}: {error}")
        return None


def main() -> None:
    chat = (FOLDER / "chat.jinja").read_text(encoding="utf-8")
    golden = {
        "variables": VARIABLES,
        "snippets": {
            feature: {source: render(source, VARIABLES) for source in sources}
            for feature, sources in SNIPPETS.items()
        },
        "conversations": [{"request": one, "text": render(chat, one)} for one in CONVERSATIONS],
    }
    (FOLDER / "golden.json").write_text(json.dumps(golden, indent=1) + "\n", encoding="utf-8")


if __name__ == "__main__":
    main()
