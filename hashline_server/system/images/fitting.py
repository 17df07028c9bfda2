"""An image as providers take it. One that they reject stays in a conversation, and fails every later request."""

import asyncio
import json
import os
import signal
import sys
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.protocol.limits import MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE
from hashline_server.system import programs

CONVERTER = os.path.join(os.path.dirname(__file__), "converter.py")
CRASHES = (-signal.SIGSEGV, -signal.SIGBUS, -signal.SIGABRT, -signal.SIGFPE)

_turns = asyncio.Semaphore(2)  # Each may take over a gigabyte.


class Fitted(NamedTuple):
    """`size` is the file's, in pixels. Of an animation, `data` has the first frame."""

    data: bytes
    size: tuple[int, int]
    new_size: tuple[int, int]
    is_animated: bool


async def fitted(name: str, raw: bytes, most_bytes: int) -> Fitted:
    """With `raw` itself if that will do. Raises Refusal."""
    words = [sys.executable, "-P", CONVERTER, *map(str, (MAX_IMAGE_PIXELS, MAX_IMAGE_SIDE, most_bytes))]
    try:
        async with _turns:
            output = await programs.output_of(programs.Invocation(words, "/", raw))
    except programs.Failed as failure:
        if failure.code in CRASHES:
            raise messages.damaged_image(name) from None
        reason = failure.complaint.rpartition("\n")[2] or "it was stopped"
        raise messages.io_failed(name, f"the image converter failed ({reason})") from None
    except TimeoutError:
        raise messages.image_too_large(name, f"{programs.TIME_LIMIT_SECONDS} seconds to convert it") from None
    except OSError as error:
        raise messages.io_failed(name, f"the image converter cannot be started ({error.strerror})") from None
    header, _, data = output.partition(b"\n")
    facts = json.loads(header)
    if facts.get("fault") == "too large":
        raise messages.image_too_large(name, f"{MAX_IMAGE_PIXELS // 10**6} megapixels")
    if facts.get("fault"):
        raise messages.damaged_image(name)
    return Fitted(data or raw, tuple(facts["size"]), tuple(facts["new_size"]), facts["is_animated"])
