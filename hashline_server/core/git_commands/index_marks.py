"""The marks by which git overlooks a tracked file's changes. A new entry has none, so they must be set again."""

from collections.abc import Iterator, Mapping

TAGS = {"--skip-worktree": "Ss", "--assume-unchanged": "hs"}


def marks_among(tags: Mapping[str, str]) -> Iterator[tuple[str, str]]:
    """Yields each option of `update-index` that is needed, with its input. `tags` are from `ls-files -v`, by path."""
    for option, marking in TAGS.items():
        if paths := "".join(f"{path}\0" for path, tag in tags.items() if tag in marking):
            yield option, paths
