"""Selects machines for `--limit`, `--local` and `--as`."""

import re
from collections.abc import Collection
from itertools import chain, islice
lazy import fnmatch
lazy from difflib import get_close_matches

from dswr.errors import UsageError
from dswr.inventory.tree import GroupTree
from dswr.yaml_source import read_text
lazy from dswr.inventory.codes import InventoryCode

_MAX_SUGGESTION_CANDIDATES = 2000  # `difflib` is too slow for all names of a large inventory


def select_machines(tree: GroupTree, limit: str) -> list[str]:
    """Return the machines that match `limit`, in inventory order. As in Ansible, `&` and `!` apply last."""
    terms = [*_expand_term(term) for term in _split_pattern(limit, tree)]
    union_terms = [term for term in terms if term[0] not in "&!"]
    selected = set(tree.machines) if terms and not union_terms else set()
    for term in union_terms:
        selected.update([term] if term in tree.machines else _match_term(term, tree))
    for term in terms:
        if term[0] == "&":
            selected.intersection_update(_match_term(term[1:], tree))
        elif term[0] == "!":
            selected.difference_update(_match_term(term[1:], tree))
    return [name for name in tree.machines if name in selected]


def find_local_machine(tree: GroupTree, host_name: str) -> str:
    """Return the machine named `host_name`, or else the one with the same short name, or else `localhost`."""
    full_name = host_name.lower()
    short_name = full_name.partition(".")[0]
    candidates = [name for name in tree.machines if name.lower().partition(".")[0] == short_name]
    matches = (
        [name for name in candidates if name.lower() == full_name]
        or [
            name for name in candidates if "." not in name or full_name in (short_name, f"{short_name}.local")
        ]
        or [name for name in ["localhost"] if name in tree.machines]
    )
    if len(matches) != 1:
        subject = "several machines have" if matches else "no machine has"
        raise UsageError(
            f'--local: {subject} the name "{host_name}"; name a machine or a group with --as',
            InventoryCode.AMBIGUOUS_MACHINE if matches else InventoryCode.UNKNOWN_MACHINE,
        )
    return matches[0]


def build_unknown_name_error(option: str, name: str, tree: GroupTree) -> UsageError:
    candidates = list(islice(chain(tree.groups, tree.machines), _MAX_SUGGESTION_CANDIDATES))
    closest = get_close_matches(name, candidates, n=1)
    hint = f'; did you mean "{closest[0]}"?' if closest else ""
    return UsageError(f'{option}: no machine or group is named "{name}"{hint}', InventoryCode.UNKNOWN_MACHINE)


def _split_pattern(limit: str, tree: GroupTree) -> list[str]:
    if "," in limit or limit.lstrip("&!") in tree.machines:  # an IPv6 address contains colons
        return limit.split(",")
    return [limit] if limit.startswith("@") else re.findall(r"(?:[^\s:\[\]]|\[[^\]]*\])+", limit)


def _expand_term(term: str) -> list[str]:
    """Return the non-blank lines of the file for `@FILE`, or else `term` itself unless it is blank."""
    term = term.strip()
    lines = read_text(term[1:]).split("\n") if term.startswith("@") else [term]
    return [line.strip() for line in lines if line.strip()]


def _match_term(term: str, tree: GroupTree) -> Collection[str]:
    """Return the machines that match `term`, which can end in a subscript such as `[0]` or `[1:3]`."""
    subscript = None if term.startswith("~") else re.fullmatch(r"(.+)\[(?:(-?\d+)|(\d+)[:-](\d*))\]", term)
    if not subscript:
        return _match_name(term, tree)
    names = _match_name(subscript[1], tree)
    try:
        if subscript[2]:
            return [names[int(subscript[2])]] if names else []
        return names[int(subscript[3]) : int(subscript[4] or len(names)) + 1]
    except IndexError, ValueError:
        message = f'--limit: "{term}" is out of range: there are {len(names)} machines'
        raise UsageError(message, InventoryCode.INVALID_PATTERN) from None


def _match_name(term: str, tree: GroupTree) -> list[str]:
    """Return the machines that match `term`: a name, a glob, or a regular expression after `~`."""
    if not term.startswith("~") and not any(wildcard in term for wildcard in "*?["):
        if term in tree.groups:
            return tree.groups[term].list_machines()
        if term in tree.machines:
            return [term]
        # Ansible only warns, so a misspelled exclusion such as `!prdo` would exclude nothing.
        raise build_unknown_name_error("--limit", term, tree)
    try:
        pattern = re.compile(term[1:] if term.startswith("~") else fnmatch.translate(term))
    except (re.error, OverflowError, RecursionError) as error:
        message = f'--limit: "{term}" is not a regular expression: {error}'
        raise UsageError(message, InventoryCode.INVALID_PATTERN) from None
    members = [*group.list_machines() for group in tree.groups.values() if pattern.match(group.name)]
    return members + list(filter(pattern.match, tree.machines))
