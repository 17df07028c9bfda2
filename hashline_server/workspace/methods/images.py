"""A file as an image that a model can be shown."""

import base64
from typing import NamedTuple

from hashline_server.core import messages
from hashline_server.core.planning.file import File
from hashline_server.core.text.images import image_type
from hashline_server.protocol.limits import MAX_IMAGE_BASE64, MAX_IMAGES_BASE64
from hashline_server.protocol.results import Image
from hashline_server.system.images.fitting import fitted


class ShownImage(NamedTuple):
    """An image as it goes into a result, and the sentence that describes it."""

    image: Image
    note: str


def is_image(file: File) -> bool:
    return bool(file.obstacle and file.raw and image_type(file.raw))


async def image_of(file: File, among: int = 1) -> ShownImage:
    """Returns a file's image, shrunk to its share of a result that has `among` images. Raises Refusal."""
    raw = file.raw or b""
    data, size, new_size, is_animated = await fitted(
        file.name, raw, min(MAX_IMAGE_BASE64, MAX_IMAGES_BASE64 // among) // 4 * 3
    )
    note = messages.image_note(file.name, image_type(raw) or "", len(raw), size, new_size, is_animated)
    return ShownImage({"mimeType": image_type(data) or "", "data": base64.b64encode(data).decode()}, note)
