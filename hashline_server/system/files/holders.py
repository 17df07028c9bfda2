"""How other programs hold a file open, as far as Linux tells."""

import os
import re
from contextlib import suppress
from glob import iglob

FLAGS = re.compile(rb"flags:\s*([0-7]+)")


def has_writer_at_an_offset(path: str) -> bool:
    """Such as a shell's `>`, which goes on where it left off, whatever has been put there or cut since."""
    for link in iglob("/proc/[0-9]*/fd/*"):
        with suppress(OSError):
            if os.readlink(link) != path:
                continue
            with open(link.replace("/fd/", "/fdinfo/"), "rb") as info:
                flags = int(found[1], 8) if (found := FLAGS.search(info.read())) else os.O_RDONLY
            if flags & (os.O_WRONLY | os.O_RDWR) and not flags & os.O_APPEND:
                return True
    return False
