"""What a feature is given for one sample."""

import random
from collections.abc import Callable
from contextlib import AbstractContextManager
from typing import Any, NamedTuple

from benchmarks.systems.hashline import Hashline


class Take(NamedTuple):
    """`number` counts a feature's samples. `beside` is handed the same job, as plain tools would do it."""

    hashline: Hashline
    number: int
    rng: random.Random
    timing: Callable[[], AbstractContextManager[None]]
    beside: Callable[[Callable[[], object]], None]

    def timed(self, method: str, **params: Any) -> str:
        with self.timing():
            return self.hashline.call(method, **params)
