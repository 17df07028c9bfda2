"""A table that keeps only its newest entries, for what the daemon remembers of hosts' agents."""

from typing import TypeVar

MAX_ENTRIES = 1000

Key = TypeVar("Key")
Value = TypeVar("Value")


class Recent(dict[Key, Value]):
    """A dict that drops the key which was set longest ago, once it has more than `MAX_ENTRIES`."""

    def __setitem__(self, key: Key, value: Value) -> None:
        self.pop(key, None)
        super().__setitem__(key, value)
        if len(self) > MAX_ENTRIES:
            del self[next(iter(self))]
