"""A program: an image on stdin, and on stdout a line of JSON, then the new image if it had to change.

Only this process loads Pillow, so a decoder's crash or hunger costs the daemon nothing. Its arguments are the most
pixels to decode, the longest side and the most bytes.
"""

import json
import math
import struct
import sys
import warnings
import zlib
from contextlib import suppress
from io import BytesIO
from typing import Any

from PIL import Image, ImageOps

FORMATS = ("PNG", "JPEG", "GIF", "WEBP", "BMP")
JPEG_QUALITY = 85
PNG_CHANNELS = {0: 1, 2: 3, 3: 1, 4: 2, 6: 4}  # By colour type.


class _Full(Exception):
    pass


class _Bounded(BytesIO):
    """Ends an encoding as soon as it is too large, which saves seconds on a photograph."""

    def __init__(self, most_bytes: int) -> None:
        super().__init__()
        self._most_bytes = most_bytes

    def write(self, data: Any) -> int:
        if self.tell() + len(data) > self._most_bytes:
            raise _Full
        return super().write(data)


def main() -> None:
    Image.MAX_IMAGE_PIXELS, most_side, most_bytes = map(int, sys.argv[1:])
    warnings.simplefilter("error", Image.DecompressionBombWarning)
    raw = sys.stdin.buffer.read()
    try:
        image, is_animated = _decoded(raw)
    except (Image.DecompressionBombWarning, Image.DecompressionBombError, MemoryError):
        return _answer({"fault": "too large"})
    except Exception:  # Each decoder has its own ways to fail.
        return _answer({"fault": "damaged"})
    facts = {"size": image.size, "is_animated": is_animated}
    is_usual = image.format != "BMP" and image.mode != "CMYK" and not is_animated
    if is_usual and max(image.size) <= most_side and len(raw) <= most_bytes:
        return _answer(facts | {"new_size": image.size})
    is_photograph = image.format in ("JPEG", "MPO")
    image = _in_plain_colours(image)
    facts["size"] = image.size  # It may have been turned upright.
    image = _scaled(image, most_side / max(image.size))
    data = None if is_photograph else _as_png(image, most_bytes)
    if data is None:
        image, data = _as_jpeg(image, most_bytes)
    return _answer(facts | {"new_size": image.size}, data)


def _decoded(raw: bytes) -> tuple[Image.Image, bool]:
    Image.open(BytesIO(raw), formats=FORMATS).verify()  # Only this checks a PNG's sums, and it uses the object up.
    image = Image.open(BytesIO(raw), formats=FORMATS)
    # An MPO is a JPEG with a preview or a depth map behind it.
    is_animated = image.format != "MPO" and getattr(image, "is_animated", False)
    image.load()
    if image.format == "PNG" and not _is_whole_png(raw):
        raise EOFError
    return image, is_animated


def _is_whole_png(raw: bytes) -> bool:
    """Pillow makes do without the last rows or the last bytes, and stricter decoders do not."""
    width, height, depth, colour_type = struct.unpack_from(">IIBB", raw, 16)
    missing = height * (1 + math.ceil(width * depth * PNG_CHANNELS[colour_type] / 8))
    inflater, position, kind = zlib.decompressobj(), 8, b""
    while kind != b"IEND":
        size, kind = struct.unpack_from(">I4s", raw, position)
        if kind == b"IDAT" and missing:
            missing -= len(inflater.decompress(raw[position + 8 : position + 8 + size], missing))
        position += size + 12
    return not missing and position <= len(raw)


def _in_plain_colours(image: Image.Image) -> Image.Image:
    with suppress(Exception):  # Broken metadata spoils no pixel.
        ImageOps.exif_transpose(image, in_place=True)
    if image.mode.startswith("I"):  # A plain conversion would clip 16 bits to white.
        image = image.point(lambda value: value / 256).convert("L")
    mode = "L" if image.mode in ("1", "L") else "RGB"
    if image.has_transparency_data:
        mode = "RGBA"
    image = image.convert(mode)  # Always a copy: an open file's decoder needs its `info`.
    image.info = {}
    return image


def _scaled(image: Image.Image, scale: float) -> Image.Image:
    if scale >= 1:
        return image
    width, height = (max(round(side * scale), 1) for side in image.size)
    return image.resize((width, height), reducing_gap=3)


def _as_png(image: Image.Image, most_bytes: int) -> bytes | None:
    with suppress(_Full):
        image.save(output := _Bounded(most_bytes), "PNG")
        return output.getvalue()
    return None


def _as_jpeg(image: Image.Image, most_bytes: int) -> tuple[Image.Image, bytes]:
    if image.mode == "RGBA":
        transparent, image = image, Image.new("RGB", image.size, "white")
        image.paste(transparent, mask=transparent)
    while True:
        image.save(output := BytesIO(), "JPEG", quality=JPEG_QUALITY)
        if output.tell() <= most_bytes:
            return image, output.getvalue()
        image = _scaled(image, 0.95 * math.sqrt(most_bytes / output.tell()))


def _answer(facts: dict[str, Any], data: bytes = b"") -> None:
    sys.stdout.buffer.write(json.dumps(facts).encode() + b"\n" + data)


if __name__ == "__main__":
    main()
