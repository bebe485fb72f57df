"""The undo metadata of a JSON, TOML or YAML file, as a tree that mirrors the file's values."""

import zlib
from collections.abc import Iterator
from typing import Any

from dswr_modules.editors.tree_values import MAX_DEPTH
from dswr_modules.values import MISSING, KeyPath, get_child

type Annotations = dict[str, Any]
"""The annotations of one container. They may be stale or forged, so each reader validates what it reads.
The keys are part of the stored format:

- "made": dswr created the container.
- "gap": the whitespace between its brackets when it was empty.
- "commented": the JSON file contained only comments before dswr created the root object.
- "header": dswr added the header of this implicit TOML table.
- "was": the source text of this YAML value when it was empty.
"""


class AnnotationTree:
    def __init__(self) -> None:
        self.annotations: Annotations = {}
        self._children: dict[str | int, AnnotationTree] = {}

    def ensure_node(self, path: KeyPath) -> AnnotationTree:
        """Return the node at `path`, creating it if necessary."""
        node = self
        for key in path:
            if key not in node._children:
                node._children[key] = AnnotationTree()
            node = node._children[key]
        return node

    def copy_tree(self) -> AnnotationTree:
        copy = AnnotationTree()
        copy.annotations = dict(self.annotations)
        copy._children = {key: child.copy_tree() for key, child in self._children.items()}
        return copy

    def discard_subtree(self, path: KeyPath) -> None:
        self.ensure_node(path[:-1])._children.pop(path[-1], None)

    def delete_node(self, path: KeyPath) -> None:
        """Discard the subtree at `path`. If it is a list item, decrement the indexes of the later items."""
        self.discard_subtree(path)
        if isinstance(deleted_index := path[-1], int):
            parent = self.ensure_node(path[:-1])
            parent._children = {
                int(index) - (int(index) > deleted_index): child for index, child in parent._children.items()
            }

    def dump_records(self, value: Any, stored_path: tuple[Any, ...] = ()) -> Iterator[dict[str, Any]]:
        """Yield a JSON record for each annotated node that exists in `value`.

        A list index is stored as `[index, fingerprint]`, which identifies the item after a reordering.
        """
        if self.annotations:
            yield {"path": list(stored_path), **self.annotations}
        for key, child in self._children.items():
            if (member := get_child(value, key)) is not MISSING:
                stored_key = key if isinstance(key, str) else [key, _compute_fingerprint(member)]
                yield from child.dump_records(member, (*stored_path, stored_key))

    @classmethod
    def load_records(cls, records: Any, root: Any) -> AnnotationTree:
        """Build a tree from untrusted `records`, skipping those that are malformed or not found in `root`."""
        tree = cls()
        fingerprint_cache: dict[KeyPath, list[int]] = {}
        for record in records if isinstance(records, list) else ():
            if not isinstance(record, dict):
                continue
            if (path := _resolve_path(record.get("path"), root, fingerprint_cache)) is not None:
                tree.ensure_node(path).annotations.update(
                    {
                        key: value
                        for key, value in record.items()
                        if key != "path" and isinstance(value, bool | str)
                    }
                )
        return tree


def _resolve_path(
    stored_path: Any, value: Any, fingerprint_cache: dict[KeyPath, list[int]]
) -> KeyPath | None:
    """Return the current path in `value` for `stored_path`, or None if it is missing or ambiguous."""
    if not isinstance(stored_path, list) or len(stored_path) > MAX_DEPTH:
        return None
    path: KeyPath = ()
    for stored_key in stored_path:
        match stored_key:
            case str():
                key: str | int = stored_key
            case [int(index), int(fingerprint)] if isinstance(value, list):
                if path not in fingerprint_cache:
                    fingerprint_cache[path] = [_compute_fingerprint(item) for item in value]
                fingerprints = fingerprint_cache[path]
                if get_child(fingerprints, index) == fingerprint:
                    key = index
                elif fingerprints.count(fingerprint) == 1:
                    key = fingerprints.index(fingerprint)
                else:
                    return None
            case _:
                return None
        path, value = (*path, key), get_child(value, key)
    return None if value is MISSING else path


def _compute_fingerprint(item: Any) -> int:
    """Hash the "name" of `item` if it has one, so that the user can edit its other keys, or else all of it."""
    name = get_child(item, "name")
    return zlib.crc32(_serialize_canonical(name if isinstance(name, str) else item).encode())


def _serialize_canonical(value: Any) -> str:
    if isinstance(value, dict):
        pairs = sorted(f"{key!a}:{_serialize_canonical(member)}" for key, member in value.items())
        return "{" + ",".join(pairs) + "}"
    if isinstance(value, list):
        return "[" + ",".join(map(_serialize_canonical, value)) + "]"
    return hex(value) if isinstance(value, int) else ascii(value)
