import base64
import struct
import zlib
from pathlib import Path

import pytest
from PIL import ExifTags, Image

from tests.reliability.launcher import linux_only
from tests.support.images import decoded, encoded, noise
from tests.support.wire import refused

TAKEN = ["PNG", "JPEG", "GIF", "WEBP"]
RED = (255, 0, 0)


@pytest.fixture
def shown(agent, put):
    def shown(content):
        put("a", content)
        return decoded(agent.read("a").details["image"])

    return shown


def png_of(width, height, pixels):
    def chunk(kind, data):
        return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))

    header = struct.pack(">IIBBBBB", width, height, 8, 0, 0, 0, 0)
    return b"\x89PNG\r\n\x1a\n" + chunk(b"IHDR", header) + chunk(b"IDAT", zlib.compress(pixels)) + chunk(b"IEND", b"")


@pytest.mark.parametrize("kind", TAKEN)
def test_an_image_that_models_take_is_known_by_its_bytes_and_sent_as_it_is(agent, put, kind):
    put("a.txt", content := encoded(noise(30, 20), kind))
    expected = {"mimeType": f"image/{kind.lower()}", "data": base64.b64encode(content).decode()}
    assert agent.read("a.txt").details["image"] == expected


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_a_bitmap_is_converted_without_loss(shown, mode):
    image = noise(30, 20).convert(mode)
    assert shown(encoded(image, "BMP")).convert("RGB").tobytes() == image.convert("RGB").tobytes()


@pytest.mark.parametrize("kind", [*TAKEN, "BMP"])
def test_a_side_of_over_8000_pixels_is_shrunk_and_the_result_says_so(agent, put, kind):
    put("a", encoded(Image.new("RGB", (10_000, 50), RED), kind))
    result = agent.read("a")
    assert decoded(result.details["image"]).size == (8000, 40)
    assert "from 10000x50 to 8000x40" in result.text


def test_a_side_of_one_pixel_stays(shown):
    assert shown(encoded(Image.new("L", (1, 100_000)), "PNG")).size == (1, 8000)


@pytest.mark.parametrize(("mode", "kind", "side"), [("RGBA", "PNG", 1200), ("RGB", "JPEG", 2600)])
def test_over_5_mb_of_base64_is_shrunk(shown, mode, kind, side):
    content = encoded(noise(side, side, mode), kind, quality=95)
    assert len(content) > 3_750_000
    assert shown(content).width > side // 2


def test_a_shrunk_image_looks_as_it_did(shown):
    assert shown(encoded(Image.new("I;16", (9000, 9), 0x8000), "PNG")).getpixel((0, 0)) == 0x80
    assert shown(encoded(Image.new("P", (9000, 9)), "PNG", transparency=0)).getpixel((0, 0))[3] == 0
    exif = Image.Exif()
    exif[ExifTags.Base.Orientation] = 6
    assert shown(encoded(Image.new("RGB", (9000, 9)), "JPEG", exif=exif)).size == (8, 8000)


def test_print_colours_are_converted(shown):
    assert shown(encoded(Image.new("CMYK", (9, 9)), "JPEG")).mode == "RGB"


@pytest.mark.parametrize("kind", ["GIF", "PNG", "WEBP"])
def test_an_animation_is_shown_by_its_first_frame(shown, kind):
    first, second = Image.new("RGB", (9, 9), RED), Image.new("RGB", (9, 9))
    image = shown(encoded(first, kind, save_all=True, append_images=[second], lossless=True))
    assert (image.n_frames, image.convert("RGB").getpixel((0, 0))) == (1, RED)


@pytest.mark.parametrize("kind", [*TAKEN, "BMP"])
def test_an_image_that_is_cut_short_is_refused(shown, kind):
    content = encoded(noise(100, 100), kind)
    for size in (40, len(content) // 2, len(content) - 20):
        with refused("E_NOT_TEXT", "damaged"):
            shown(content[:size])


def test_a_png_with_a_wrong_sum_too_few_rows_or_no_end_is_refused(shown):
    content = png_of(9, 9, bytes(90))
    assert shown(content).size == (9, 9)
    for damaged in (content[:-16] + b"1234" + content[-12:], png_of(9, 9, bytes(50)), content[:-12], content[:-2]):
        with refused("E_NOT_TEXT", "damaged"):
            shown(damaged)


@pytest.mark.parametrize("side", [11_000, 60_000])
def test_a_decompression_bomb_is_refused_before_it_is_decoded(shown, side):
    with refused("E_FILE_TOO_LARGE", "120 megapixels"):
        shown(png_of(side, side, b""))


def test_each_of_several_images_is_fitted_or_refused_by_itself(agent, put):
    put("a.bmp", encoded(noise(9, 9), "BMP"))
    put("cut.png", encoded(noise(9, 9), "PNG")[:60])
    put("tall.png", encoded(Image.new("L", (9, 9000)), "PNG"))
    put("a.txt", "text\n")
    result = agent.call("read", paths=["a.bmp", "cut.png", "tall.png", "a.txt"])
    bitmap, cut, tall, _ = result.details["items"]
    assert (decoded(bitmap["image"]).size, decoded(tall["image"]).size) == ((9, 9), (8, 8000))
    assert (cut["error"]["code"], result.lines) == ("E_NOT_TEXT", ["text"])


def test_one_read_has_no_more_images_than_one_request_can_hold(agent, put):
    large, small = encoded(noise(1100, 1100), "PNG"), encoded(noise(9, 9), "PNG")
    paths = [put(f"{n}.png", large if n < 4 else small).name for n in range(21)]
    *images, last = agent.call("read", paths=paths).details["items"]
    assert all(decoded(item["image"]) for item in images)
    assert sum(len(item["image"]["data"]) for item in images) <= 15_000_000
    assert "20 images at most" in last["error"]["message"]


@linux_only
def test_the_daemon_itself_never_loads_pillow(daemon, shown):
    shown(encoded(noise(9, 9), "BMP"))
    assert "_imaging" not in Path(f"/proc/{daemon.process.pid}/maps").read_text()
