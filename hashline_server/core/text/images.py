"""Tells the images that a model can be shown."""

import re

# Each signature reaches a byte that text cannot hold, so "BMX parts" is no bitmap.
SIGNATURES = {
    "image/png": rb"\x89PNG\r\n\x1a\n",
    "image/jpeg": rb"\xff\xd8\xff.{0,64}?\0",
    "image/gif": rb"GIF8[79]a.{0,1024}?\0",
    "image/webp": rb"RIFF....WEBPVP8.{0,8}?\0",
    "image/bmp": rb"BM.{12}[\x0c\x10\x28\x34\x38\x40\x6c\x7c]\0\0\0",
}


def image_type(raw: bytes) -> str | None:
    """Returns the media type of an image by its first bytes, or None for any other file."""
    return next((kind for kind, start in SIGNATURES.items() if re.match(start, raw, re.DOTALL)), None)
