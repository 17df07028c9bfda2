"""Remembers what has been worked out from a weave, so that a view of many files costs only the ones that changed."""

from collections.abc import Callable, Hashable, Sequence
from typing import Any, TypeVar, TypeVarTuple, cast

from hashline_server.core.weave.model import Act, Weave
from hashline_server.workspace.workers import work

MAX_ANSWERS = 8

Answer = TypeVar("Answer")
Options = TypeVarTuple("Options")


class Views:
    """The latest answers about one weave. They hold only until a change is added to the weave."""

    def __init__(self, weave: Weave) -> None:
        self.weave = weave
        self._answers: dict[Hashable, Any] = {}  # Least recently used first.

    async def of(
        self,
        size: int,
        view: Callable[[Weave, Sequence[Act], *Options], Answer],
        acts: Sequence[Act],
        *options: *Options,
    ) -> Answer:
        """Gives `view(weave, acts, *options)`, which must depend on nothing else. The caller must not change it."""
        key = view, tuple(act.time for act in acts), options
        is_known = key in self._answers
        self._answers[key] = self._answers.pop(key) if is_known else await work(size, view, self.weave, acts, *options)
        if len(self._answers) > MAX_ANSWERS:
            del self._answers[next(iter(self._answers))]
        return cast(Answer, self._answers[key])
