"""Loading YAML and JSON: values, locations, tags, errors and limits."""

import json

import pytest
import yaml
from hypothesis import given, settings
from hypothesis import strategies as st

from dswr.yaml_source import Unsafe, Vault, get_location, get_source_text, load_file, parse_document
from dswr.yaml_source.codes import YamlCode
from tests.inventory.support import (
    contains_details,
    expect_error,
    write_files,
)

TEXT = "# note\na:\n  - 1\n  - {b: café}\nc: |\n  one\n  two\n"


@pytest.mark.parametrize(
    "data",
    [TEXT.encode(encoding) for encoding in ("utf-8", "utf-8-sig", "utf-16")]
    + [TEXT.replace("\n", end).encode() for end in ("\r\n", "\r")],
)
def test_read_values_and_lines_in_any_encoding_and_line_ending(data, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    write_files({"f.yml": data})
    document = load_file("f.yml")
    assert document == {"a": [1, {"b": "café"}], "c": "one\ntwo\n"}
    locations = [
        get_location(document),
        get_location(document, "c"),
        get_location(document["a"], 1),
        get_location(document, "absent"),
    ]
    assert locations == ["f.yml:2", "f.yml:5", "f.yml:4", "f.yml:2"]


@pytest.mark.parametrize("data", [b"", b"\n", b"# only this\n", b"---\n", b"\xef\xbb\xbf"])
def test_return_none_for_empty_document(data):
    assert parse_document(data, "f") is None


yaml_values = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats(allow_nan=False) | st.text(),
    lambda inner: st.lists(inner) | st.dictionaries(st.text(), inner),
    max_leaves=8,
)


@settings(max_examples=100, derandomize=True, database=None, deadline=None)
@given(yaml_values, st.booleans())
def test_parse_pyyaml_output(value, is_flow_style):
    assert parse_document(yaml.safe_dump(value, default_flow_style=is_flow_style).encode(), "f") == value


def test_apply_merge_keys():
    document = parse_document(
        b"x: &x {a: 1.10, b: 1}\ny: &y {a: 2, c: 2}\nz:\n  b: 3\n  <<: [*x, *y]\nw: <<", "f"
    )
    assert document["z"] == {"a": 1.1, "b": 3, "c": 2}
    assert (get_location(document["z"], "c"), get_source_text(document["z"], "a"), document["w"]) == (
        "f:2",
        "1.10",
        "<<",
    )


def test_keep_keys_and_dates_as_strings():
    assert parse_document(b"{off: off, 010: 010, d: 2030-01-01}", "f") == {
        "off": False,
        "010": 8,
        "d": "2030-01-01",
    }


def test_parse_unsafe_and_vault_tags():
    document = parse_document(
        b"- !unsafe a\n- !unsafe {k: [b]}\n- !vault c\n- !!str 1\n- {__ansible_unsafe: d}", "f"
    )
    document[1] = document[1]["k"][0]
    assert document == ["a", "b", "c", "1", "d"]
    assert list(map(type, document)) == [Unsafe, Unsafe, Vault, str, Unsafe]


def test_parse_json_with_tabs_and_surrogate_pairs():
    value = {"a": ["\U0001f600", "\\ud83d\\ude00"]}
    assert parse_document(json.dumps(value, indent="\t").encode(), "f.json") == value


EXPONENTIAL_ALIASES = b"a0: &a0 [x]\n" + b"".join(
    b"a%d: &a%d [*a%d, *a%d]\n" % (n + 1, n + 1, n, n) for n in range(40)
)
NESTED_ALIASES = b"a0: &a0 []\n" + b"".join(b"a%d: &a%d [*a%d]\n" % (n + 1, n + 1, n) for n in range(99))


@pytest.mark.parametrize(
    ("data", "code", "detail"),
    [
        (b"a: 1\nb: 2\na: 3", YamlCode.DUPLICATE_KEY, 'f:3: ... "a" ... line 1'),
        (b"a:\n\tb: hunter2", YamlCode.TAB_INDENTATION, "f:2: "),
        (b"a: 1\nb: hunter2: c", YamlCode.SYNTAX, "f:2: ... mapping values are not allowed"),
        (b'a: "hunter2\n\nb: 1', YamlCode.SYNTAX, "quoted scalar from line 1"),
        (b"a: 1\nb: caf\xe9 hunter2", YamlCode.SOURCE_ENCODING, "f:2: "),
        ("a: 1".encode("utf-16-le"), YamlCode.SOURCE_ENCODING, "UTF-8"),
        (b"a: {{ hunter2 }}", YamlCode.COMPLEX_KEY, 'f:1: ... "{{"'),
        (b"a: 1\nb:\xc2\xa0hunter2\nc: 1", YamlCode.NO_BREAK_SPACE, "f:3: "),
        (b"a: *hunter2", YamlCode.UNDEFINED_ALIAS, "f:1: "),
        (b"a: &a [*a]", YamlCode.UNDEFINED_ALIAS, "f:1: "),
        (b"a: !hunter2 x", YamlCode.UNKNOWN_TAG, "f:1: "),
        (b"a: !!python/object/apply:os.getcwd []", YamlCode.UNKNOWN_TAG, "f:1: "),
        (b"a: !!int hunter2", YamlCode.INVALID_SCALAR, "f:1: ... int"),
        (b"a: 0x_", YamlCode.INVALID_SCALAR, "f:1: ... int"),
        (b"a: !%ed%a0%80 x", YamlCode.SYNTAX, "f:"),
        (b"<<: 1", YamlCode.INVALID_MERGE, "f:1: <<"),
        (b"a: 1\n---\nb: 2", YamlCode.MULTIPLE_DOCUMENTS, "f:2: "),
        (b"$ANSIBLE_VAULT;1.1;AES256\n6162", YamlCode.VAULT_FILE, "f: "),
        (b"[" * 100_000, YamlCode.SOURCE_TOO_LARGE, "nest"),
        (b"[" * 65 + b"]" * 65, YamlCode.SOURCE_TOO_LARGE, "64 levels"),
        (b"[" + b"a," * 4_000_000, YamlCode.SOURCE_TOO_LARGE, "4,000,000"),
        (NESTED_ALIASES, YamlCode.SOURCE_TOO_LARGE, "64 levels"),
        (EXPONENTIAL_ALIASES, YamlCode.SOURCE_TOO_LARGE, "32 MiB"),
    ],
    ids=lambda value: value[:20] if isinstance(value, str) else "",
)
def test_report_cause_without_quoting_values(data, code, detail):
    text = expect_error(code, parse_document, data, "f")
    assert contains_details(text, detail)
    assert "hunter2" not in text


def test_reject_unreadable_and_oversized_files(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    message = expect_error(YamlCode.UNREADABLE_SOURCE, load_file, "absent.yml")
    assert contains_details(message, "absent.yml: ... No such file or directory")
    monkeypatch.setattr("dswr.yaml_source.files.MAX_BYTES", 2**20)
    write_files({"big.yml": "#" * (2**20 + 1)})
    message = expect_error(YamlCode.SOURCE_TOO_LARGE, load_file, "big.yml")
    assert contains_details(message, "big.yml: ... 1 MiB")
