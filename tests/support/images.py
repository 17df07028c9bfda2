"""Images to read, and those that were shown."""

import base64
import random
from io import BytesIO

from PIL import Image


def noise(width, height, mode="RGB"):
    """It does not compress."""
    return Image.frombytes(mode, (width, height), random.Random(0).randbytes(width * height * len(mode)))


def encoded(image, kind, **options):
    image.save(output := BytesIO(), kind, **options)
    return output.getvalue()


def decoded(shown):
    """Also checks that a provider would take it."""
    image = Image.open(BytesIO(base64.b64decode(shown["data"])), formats=["PNG", "JPEG", "GIF", "WEBP"])
    image.load()
    assert image.get_format_mimetype() == shown["mimeType"]
    assert len(shown["data"]) <= 5_000_000 and max(image.size) <= 8000
    return image
