"""Routing files with comments and other JSON5 syntax."""

import json5
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr_server.delegate.agent.routing_file import update_routing_file
from dswr_server.errors import ToolError

COMMENTED_FILE = """\
// Team policy: {"docs": "claude"}
{
  // "code": "claude",
  code: 'ask', // costs money
  "_links": {"docs": "https://example.com/a,b"},
  /* private */ "docs": "claude", // see above
}
"""


def test_server_reads_and_edits_commented_file(project):
    path = "../.deepseek-mcp/routing.json"
    project.write_files({path: COMMENTED_FILE})
    assert "Ask the user" in project.run_task(user_override=False)
    output = project.call_tool("deepseek_routing", routing={"code": "claude", "docs": "auto", "plan": "ask"})
    assert "\nplan | ask (user) | flash | low\ncode | claude (user) |" in output
    assert "\ndocs | deepseek |" in output
    expected_text = COMMENTED_FILE.replace("'ask'", "'claude'")
    assert project.read_text(path) == expected_text.replace(
        '"docs": "claude", // see above', '// see above\n  "plan": "ask",'
    )


@pytest.mark.parametrize(
    ("text", "value", "expected_text"),
    [
        ("", "ask", '{\n  "code": "ask"\n}\n'),
        ("// {}", "ask", '// {}\n{\n  "code": "ask"\n}\n'),
        ('{\r\n\t"docs": "ask" // a \r\n}', "ask", '{\r\n\t"docs": "ask", // a \r\n\t"code": "ask"\r\n}'),
        ('{"docs": "ask" // a\n}', "ask", '{"docs": "ask", // a\n  "code": "ask"\n}'),
        ('{"code": /* a */ "claude"}', "ask", '{"code": /* a */ "ask"}'),
        ('{"docs": "ask", // a\n"code": "ask"}', None, '{"docs": "ask" // a\n}'),
        ('{\n  "code": "ask",\n  "docs": "ask"\n}', None, '{\n  "docs": "ask"\n}'),
        ('{"code": "ask", "docs": "ask", code: "claude"}', None, '{"docs": "ask"}'),
    ],
)
def test_edit_preserves_comments_and_layout(tmp_path, text, value, expected_text):
    path = tmp_path / "routing.json"
    path.write_bytes(text.encode())
    update_routing_file(str(path), {"code": value})
    assert path.read_bytes().decode() == expected_text


@pytest.mark.parametrize(
    ("data", "cause"),
    [
        (b'{"code": /* a */ "ask"}', "contains a comment"),
        (b'{"\\u0063ode": "ask"}', "cannot be edited safely"),
        ('{"code": "ask"}'.encode("utf-16"), "not UTF-8"),
        (b'{"code": "ask" /* a', "line 1"),
    ],
)
def test_unsafe_edit_is_refused_and_writes_nothing(tmp_path, data, cause):
    path = tmp_path / "routing.json"
    path.write_bytes(data)
    with pytest.raises(ToolError, match=f"routing.json.*{cause}"):
        update_routing_file(str(path), {"docs": "ask", "code": None})
    assert path.read_bytes() == data


KEYS = st.sampled_from(["code", "docs", "plan"])
GAPS = st.sampled_from(["", " ", "\n  ", ' // "code": "ask", } \r\n', "/* , { */"])


@settings(derandomize=True, database=None, deadline=None, max_examples=200)
@given(
    st.dictionaries(KEYS, st.tuples(GAPS, GAPS)), GAPS, st.booleans(), KEYS, st.sampled_from(["claude", None])
)
def test_edit_changes_one_entry_and_keeps_every_comment(
    tmp_path_factory, gaps, outer_gap, has_trailing_comma, key, value
):
    members = [f'{before}"{name}": "ask"{after}' for name, (before, after) in gaps.items()]
    body = ",".join(members) + ("," if members and has_trailing_comma else "")
    text = outer_gap.join(["", "{" + body, "}", ""])
    path = tmp_path_factory.getbasetemp() / "routing.json"
    path.write_bytes(text.encode())
    update_routing_file(str(path), {key: value})
    new_text = path.read_bytes().decode()
    expected_entries = dict.fromkeys(gaps, "ask") | {key: value}
    assert json5.loads(new_text) == {name: route for name, route in expected_entries.items() if route}
    for comment in ('// "code": "ask", } ', "/* , { */"):
        assert new_text.count(comment) == text.count(comment)
