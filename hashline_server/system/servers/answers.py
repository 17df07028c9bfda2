"""Declares the parts of a language server's answers that hashline reads. Any other fields are ignored."""

from typing import Any

from msgspec import Struct


class Started(Struct):
    capabilities: dict[str, Any]


class Position(Struct):
    line: int
    character: int


class Range(Struct):
    start: Position
    end: Position


class Diagnostic(Struct):
    range: Range
    message: str
    severity: int | None = None
    code: int | str | None = None
    source: str | None = None


class DiagnosticReport(Struct):
    items: list[Diagnostic] | None = None


class Location(Struct):
    uri: str
    range: Range


class TextEdit(Struct, rename="camel"):
    range: Range
    new_text: str


class TextDocument(Struct):
    uri: str


class DocumentChange(Struct, rename="camel"):
    """One file's edits. A change that makes, moves or deletes a file has no `text_document`."""

    text_document: TextDocument | None = None
    edits: list[TextEdit] = []


class WorkspaceEdit(Struct, rename="camel"):
    changes: dict[str, list[TextEdit]] | None = None
    document_changes: list[DocumentChange] | None = None


Locations = list[Location] | None
Renamed = WorkspaceEdit | None
