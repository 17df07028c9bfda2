"""The limits that more than one layer names."""

MAX_LINES = 62**3  # One anchor each.
MAX_BYTES = 100 * 2**20
# What one batch may make of text that it did not send, in all its files together.
MAX_BUILT_BYTES = 256 * 2**20
MAX_BUILT_LINES = 1_000_000
MAX_MATCHES = 1_000_000
MAX_SHOWN_LINE_BYTES = 250_000
OUTPUT_BYTES = range(1_000, 1_000_001)

MAX_IMAGE_PIXELS = 120_000_000  # Beyond this, none is decoded.
# What providers take: of one image, and of the images in one result.
MAX_IMAGE_SIDE = 8_000
MAX_IMAGE_BASE64 = 5_000_000
MAX_IMAGES = 20
MAX_IMAGES_BASE64 = 15_000_000
