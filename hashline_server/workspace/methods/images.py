"""A file as an image that a model can be shown."""

import base64

from hashline_server.core.planning.file import File
from hashline_server.core.text.images import image_type
from hashline_server.protocol.results import Image


def image_of(file: File) -> Image | None:
    if file.obstacle and file.raw and (kind := image_type(file.raw)):
        return {"mimeType": kind, "data": base64.b64encode(file.raw).decode()}
    return None
