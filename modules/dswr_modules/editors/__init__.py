"""One editor for each syntax, behind the `Document` protocol. An editor is imported on first use."""

from dswr_modules.editors.base import Document, UndoMetadata
lazy from dswr_modules.editors.json import JsonDocument
lazy from dswr_modules.editors.lines import LinesDocument
lazy from dswr_modules.editors.markdown import MarkdownDocument
lazy from dswr_modules.editors.text import TextDocument
lazy from dswr_modules.editors.toml.document import TomlDocument
lazy from dswr_modules.editors.yaml.document import YamlDocument

SYNTAXES = ("json", "toml", "yaml", "markdown", "lines", "text")
TOLERANCES = frozenset({"comments", "trailing-commas", "bom"})


def open_document(
    syntax: str,
    data: bytes | None,
    undo_metadata: UndoMetadata | None = None,
    tolerances: frozenset[str] = TOLERANCES,
) -> Document:
    """Parse `data`, or start an empty document if it is None because the file does not exist.

    `tolerances` are the extensions of JSON that the agent accepts in this file.
    """
    if not isinstance(undo_metadata, dict) or data is None:
        undo_metadata = {}
    match syntax:
        case "json":
            return JsonDocument(data, undo_metadata, tolerances)
        case "toml":
            return TomlDocument(data, undo_metadata)
        case "yaml":
            return YamlDocument(data, undo_metadata)
        case "markdown":
            return MarkdownDocument(data, undo_metadata)
        case "lines":
            return LinesDocument(data, undo_metadata)
        case "text":
            return TextDocument(data)
    raise ValueError(f"{syntax!r} is not one of {', '.join(SYNTAXES)}")
