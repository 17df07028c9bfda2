"""Keeps track of which file a stage leaves at which path, so that it loses none of them."""

from collections.abc import Callable, Iterable, Mapping

from hashline_server.core.weave.model import Act, Hunk, Weave


class Occupancy:
    """It knows only files that still exist, each by the name that it has now."""

    def __init__(self) -> None:
        self._places: dict[str, tuple[str | None, set[Hunk]]] = {}  # Its path in git, and the renames that matter.
        self._last_words: dict[str, tuple[int, bool]] = {}  # For a path, the work's last order, and if it left a file.

    def note_owners(self, owners: Mapping[str, Weave]) -> None:
        """Notes where git has these files, unless they have been staged."""
        for path, weave in owners.items():
            if weave.path_with() not in self._places:
                # A name that a person has freed is free, though git does not know yet.
                self._place(weave, path, lambda rename: bool(rename.agent))

    def note_staged(self, weave: Weave, acts: Iterable[Act], path: str | None) -> None:
        """Notes that these acts leave their file at this path, or with None that they remove it."""
        self._place(weave, path, lambda _: True)
        for change in (act.step.change for act in acts):
            for name, has_file in ((change.renamed_from, False), (change.path, change.after.exists)):
                if name:
                    self._last_words[name] = max(self._last_words.get(name, (0, False)), (change.order, has_file))

    def lacking_renames(self) -> dict[str, set[Hunk]]:
        """Gives the paths that two files would have, each with the unstaged renames that would part them."""
        by_path: dict[str, list[set[Hunk]]] = {}
        for path, renames in self._places.values():
            if path:
                by_path.setdefault(path, []).append(renames)
        return {path: set().union(*files) for path, files in by_path.items() if len(files) > 1 and any(files)}

    def was_emptied(self, path: str) -> bool:
        """Tells whether the last thing that the work did at a path was to remove its file, or to move that away."""
        return path in self._last_words and not self._last_words[path][1]

    def _place(self, weave: Weave, path: str | None, matters: Callable[[Hunk], bool]) -> None:
        if weave.version.exists:
            later_renames = weave.flips_back_to_name(path) if path else None
            self._places[weave.path_with()] = path, set(filter(matters, later_renames or ()))
