"""Reads YAML and JSON files into dicts and lists that record their line numbers.

Scalars follow YAML 1.1, as in Ansible, except that keys and dates remain strings.
"""

from dswr.yaml_source.files import load_file, parse_document, read_bytes, read_text
from dswr.yaml_source.located import (
    LocatedDict,
    LocatedList,
    Unsafe,
    Vault,
    attach_location,
    get_location,
    get_source_text,
)

__all__ = [
    "LocatedDict",
    "LocatedList",
    "Unsafe",
    "Vault",
    "attach_location",
    "get_location",
    "get_source_text",
    "load_file",
    "parse_document",
    "read_bytes",
    "read_text",
]
