"""Template rendering, and the agreement of the fast path with Jinja."""

import subprocess
import sys
from typing import NamedTuple

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from dswr import templating
from dswr.errors import RefusalError
from dswr.templating import TemplateError, UndefinedVariableError, is_template, jinja, render_template
from dswr.templating.codes import TemplateCode


class Point(NamedTuple):
    x: int
    name: str


def raise_refusal():
    raise RefusalError("no")


VARIABLES = {
    "a": "text",
    "n": 3,
    "no": False,
    "nothing": None,
    "list": ["text", 3],
    "map": {"a": 1, "items": "data", "_hidden": 2, "inner": {"a": "{{ a }}"}},
    "point": Point(1, "p"),
    "result": "r",
    "self": "s",
    "fi": "ligature",
    "size": len,
    "number": int,
}
NAMES = [*VARIABLES, "missing", "true", "True", "none", "None", "false"]
LITERALS = ["0", "3", "1_0", "0x1", "00", "''", "'a'", '"text"', "'#'", "'é'", "'\\n'", "'}'"]
IRREGULAR_TOKENS = [
    "r'a'",
    "'''a'b'''",
    "1if",
    "ﬁ",
    "#",
    "\n",
    "\f",
    ",",
    "(",
    ")",
    "[",
    "]",
    "=",
    "*",
    "'",
    "-",
    "}",
]

expressions = st.recursive(
    st.sampled_from(NAMES + LITERALS),
    lambda inner: st.one_of(
        st.builds(
            "{} {} {}".format,
            inner,
            st.sampled_from(["and", "or", "+", "==", "!=", "<", ">", "in", "not in", ""]),
            inner,
        ),
        st.builds("{}.{}".format, inner, st.sampled_from(["a", "items", "_hidden", "inner", "x", "real"])),
        st.builds(str.format, st.sampled_from(["not {}", "({})", "[{}]", "size({})", "number({})"]), inner),
        st.builds(str.format, st.sampled_from(["{}[{}]", "[{}, {}]", "{}({})"]), inner, inner),
        st.builds("{} if {} else {}".format, inner, inner, inner),
        st.builds("{}{}{}".format, inner, st.sampled_from(IRREGULAR_TOKENS), inner),
    ),
    max_leaves=5,
)
tags = expressions.map("{{{{ {} }}}}".format)
texts = st.sampled_from(["", " ", "x", "\n", "\r\n", "{", "}", "}}", "{# c #}", "%}"])
templates = tags | st.lists(tags | texts, max_size=4).map("".join).filter(is_template)


def capture_result(function, *arguments):
    try:
        return repr(function(*arguments))
    except TemplateError:
        return TemplateError


@settings(max_examples=500, derandomize=True, database=None, deadline=None)
@given(templates)
@example("{{ a) + (a }}")
@example("{{ a, }}")
@example("{{ r'a' }}")
@example("{{ '''a'b''' }}")
@example("{{ ﬁ }}")
@example("{{ self }}")
@example("{{ a if a else a if true.a else a }}")
@example("{{ number(a) }}")
@example("{{ a # b\n }}")
def test_fast_path_agrees_with_jinja(text):
    assert capture_result(render_template, text, VARIABLES) == capture_result(
        jinja.render_in_sandbox, text, VARIABLES
    )


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ n }}", 3),
        ("{{ n }} ", "3 "),
        ("{{ map.items }}/{{ point.name }}", "data/p"),
        ("{{ map.inner['a'] }}", "{{ a }}"),
        ("{{ a == 'text' and not no or missing }}", True),
        ("{{ [a] + list if n > 2\n else none }}", ["text", "text", 3]),
        ("{{ size('é#') not in list }}", True),
    ],
)
def test_evaluate_simple_expression_without_jinja(text, expected, monkeypatch):
    monkeypatch.setattr(templating, "render_in_sandbox", None)
    assert render_template(text, VARIABLES) == expected


def test_import_jinja_only_when_needed():
    code = (
        "import sys; from dswr.templating import render_template as render\n"
        "for text in '{{ a }}', '{{ a | upper }}': print(render(text, {'a': 'x'}), 'jinja2' in sys.modules)"
    )
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "x False\nX True\n"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("{{ list | map('string') }}", ["text", "3"]),
        ("{{ map.inner.keys() }}", ["a"]),
        ("{{ missing | default(n) }}", 3),
        ("{{ 'Yes' | bool }}", True),
        ("{{ {'a': 1, 'b': 1} | combine({'b': 2}) | tojson }}", '{"a": 1, "b": 2}'),
        ("{% for x in list %}\n{{ x }}\n{% endfor %}\n", "text\n3\n"),
    ],
)
def test_render_other_templates_with_jinja(text, expected):
    assert render_template(text, VARIABLES) == expected


@pytest.mark.parametrize(
    "text",
    [
        "{{ missing }}",
        "{{ [missing] }}",
        "{{ (missing,) }}",
        "{{ map | combine(missing) }}",
        "{{ map | combine(n) }}",
        "{{ map.absent }}",
        "{{ a",
        "{{ a.__class__ }}",
        "{{ list.append(1) }}",
        "{{ a * 10000000 }}",
        "{{ 9 ** 999999 }}",
        "{{ 2 ** 64 * 2 ** 64 * 2 }}",
    ],
)
def test_reject_invalid_template(text):
    with pytest.raises(TemplateError) as caught:
        render_template(text, VARIABLES)
    is_undefined = "missing" in text
    assert isinstance(caught.value, UndefinedVariableError) == is_undefined
    assert caught.value.code == (
        TemplateCode.UNDEFINED_VARIABLE if is_undefined else TemplateCode.INVALID_TEMPLATE
    )


@pytest.mark.parametrize("text", ["{{ refuse() }}", "{{ refuse() | upper }}"])
def test_propagate_dswr_errors(text):
    with pytest.raises(RefusalError):
        render_template(text, {"refuse": raise_refusal})
