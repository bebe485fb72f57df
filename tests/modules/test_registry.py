"""The contract that every module in the registry keeps."""

import pytest

from dswr_modules.base import ArgumentError
from dswr_modules.editors import TOLERANCES, open_document
from dswr_modules.item import make_item_slot
from dswr_modules.registry import MODULES, describe_slot, is_text_slot, locate_slot, read_slot, write_slot
from dswr_modules.slots import Slot
from dswr_modules.values import MISSING

SAMPLE_ARGUMENTS = {
    "key": {"path": ["a", "b.c"], "value": {"n": 1}},
    "item": {"path": ["a"], "value": "member"},
    "block": {"block": "style", "text": "One.\n"},
    "file": {"text": "One."},
}
MODULE_SYNTAXES = [(name, syntax) for name, module in MODULES.items() for syntax in module.syntaxes]


def test_registry_has_each_module_under_its_name():
    assert [module.name for module in MODULES.values()] == list(MODULES) == list(SAMPLE_ARGUMENTS)
    for name, module in MODULES.items():
        assert type(module).__module__ == f"dswr_modules.{name}"
        assert module.help
        assert all(argument.help for argument in module.arguments.values())
        assert not module.arguments.keys() & {"file", "name"}


@pytest.mark.parametrize(("name", "syntax"), MODULE_SYNTAXES)
def test_write_read_and_delete_slot(name, syntax):
    arguments = SAMPLE_ARGUMENTS[name] | ({"path": []} if syntax == "lines" else {})
    slot, value, *_ = MODULES[name].build_desired_value(arguments)
    assert MODULES[name].is_valid_slot(slot)
    assert is_text_slot(slot) == (name in ("block", "file"))
    document = open_document(syntax, None, {}, TOLERANCES)
    assert read_slot(document, slot) is MISSING
    write_slot(document, slot, value)

    document = open_document(syntax, *document.serialize_file(), TOLERANCES)
    assert read_slot(document, slot) == value
    document.delete_value(locate_slot(document, slot))
    assert document.serialize_file()[0] is None


@pytest.mark.parametrize(
    ("name", "arguments", "argument_name"),
    [
        ("key", {"path": "a", "value": 1}, "path"),
        ("key", {"path": [1], "value": 1}, "path"),
        ("key", {"path": [], "value": 1}, "path"),
        ("key", {"path": ["a"], "value": 1, "entry": True}, "value"),
        ("item", {"path": ["a"], "value": 1, "entry": True}, "value"),
        ("item", {"path": ["a"], "value": {}, "field": "id"}, "id"),
        ("file", {"text": "", "starts": {"name": "a", "env": {}, "argv": []}}, "starts"),
    ],
)
def test_reject_invalid_argument(name, arguments, argument_name):
    with pytest.raises(ArgumentError, match=argument_name):
        MODULES[name].build_desired_value(arguments)


@pytest.mark.parametrize(
    "slot",
    [Slot("key"), Slot("item", ("a",), "{"), Slot("block"), Slot("block", ("a", "b")), Slot("file", ("a",))],
)
def test_reject_invalid_stored_slot(slot):
    assert not MODULES[slot.module].is_valid_slot(slot)


@pytest.mark.parametrize(
    ("slot", "expected"),
    [
        (Slot("key", ("a", "b.c"), inner=("d",)), 'a."b.c".d'),
        (make_item_slot(("a",), "x"), "a[]"),
        (make_item_slot(("a",), {"id": "x"}, "id")._replace(inner=("b",)), 'a[id="x"].b'),
        (make_item_slot((), "x"), "line"),
        (Slot("block", ("style",)), "block style"),
        (Slot("file"), "whole file"),
    ],
)
def test_describe_slot(slot, expected):
    assert describe_slot(slot) == expected


def test_item_is_last_equal_member_and_true_differs_from_one():
    document = open_document("json", b'{"a": [1, 1, true, {"id": "x"}]}', {}, TOLERANCES)
    assert locate_slot(document, make_item_slot(("a",), 1)) == ("a", 1)
    assert locate_slot(document, make_item_slot(("a",), True)) == ("a", 2)
    assert locate_slot(document, make_item_slot(("a",), {"id": "x", "n": 1}, "id")) == ("a", 3)
    assert locate_slot(document, make_item_slot(("a",), "x")) is None
