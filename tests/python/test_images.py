"""Photos as cameras and editors save them, through `dabnn run`."""

import json
import struct
import subprocess
import zlib

import numpy as np
import pytest
from PIL import Image, ImageOps

from models import parse
from product import RefusedError

PIXELS = np.random.default_rng(0).integers(0, 256, (8, 8, 3), np.uint8)
IDENTITY = parse("(float[1, 3, 8, 8] image) => (y) { y = Flatten(image) }")


def seen(product, image, name="photo.png", flags=(), **options):
    """The model's input, channels last."""
    image.save(product.folder / name, **options)
    command = "run", product.dab, product.folder / name, "--top", 192, "--json", *flags
    (result,) = json.loads(product.dabnn(*command))["images"]
    scores = [entry["score"] for entry in sorted(result["top"], key=lambda entry: entry["class"])]
    return np.reshape(scores, (3, 8, 8)).transpose(1, 2, 0)


@pytest.fixture
def ready(product):
    product.convert(IDENTITY, "--divide-by", 1)
    return product


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA", "P", "1"])
def test_png_of_each_kind(ready, mode):
    image = Image.fromarray(PIXELS).convert(mode)
    np.testing.assert_allclose(seen(ready, image), image.convert("RGB"), atol=0.01)


def test_sixteen_bits(ready):
    image = Image.fromarray(PIXELS[..., 0].astype(np.uint16) * 257)
    np.testing.assert_allclose(seen(ready, image)[..., 2], PIXELS[..., 0], atol=0.01)


@pytest.mark.parametrize(("mode", "progressive"), [("RGB", True), ("L", False), ("CMYK", False)])
def test_jpeg_of_each_kind(ready, mode, progressive):
    image = Image.fromarray(PIXELS).convert(mode)
    got = seen(ready, image, "photo.jpg", quality=100, subsampling=0, progressive=progressive)
    np.testing.assert_allclose(got, image.convert("RGB"), atol=5)


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
@pytest.mark.parametrize("orientation", range(1, 9))
def test_exif_orientation(ready, name, orientation):
    exif = Image.Exif()
    exif[0x0112] = orientation
    got = seen(ready, Image.fromarray(PIXELS), name, exif=exif, quality=100, subsampling=0)
    upright = ImageOps.exif_transpose(Image.open(ready.folder / name))
    np.testing.assert_allclose(got, upright, atol=3)


@pytest.mark.parametrize("size", [(1, 1), (3, 5), (200, 120), (64, 999)])
def test_resizing_is_pillows(ready, size):
    image = Image.fromarray(PIXELS).resize(size, Image.Resampling.NEAREST)
    stretched = image.resize((8, 8), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(seen(ready, image, flags=["--stretch"]), stretched, atol=1.01)
    cropped = ImageOps.fit(image, (8, 8), Image.Resampling.BILINEAR)
    np.testing.assert_allclose(seen(ready, image), cropped, atol=1.01)


def test_the_model_stores_its_preprocessing_and_labels(product):
    labels = product.folder / "labels.txt"
    names = ["猫", "\x1b[31mred", *(f"name {i}" for i in range(190))]
    labels.write_bytes(("\ufeff" + "\r\n\r\n".join(names)).encode())
    flags = "--divide-by", 255, "--mean", "0.5,0.4,0.3", "--std", 0.25, "--bgr"
    product.convert(IDENTITY, *flags, "--label-names", labels)
    expected = (PIXELS[..., ::-1] / 255 - [0.5, 0.4, 0.3]) / 0.25
    np.testing.assert_allclose(seen(product, Image.fromarray(PIXELS)), expected, atol=1e-4)
    shown = product.dabnn("run", product.dab, product.folder / "photo.png", "--top", 192)
    assert "猫" in shown
    assert "red" in shown
    assert "\x1b" not in shown


@pytest.mark.parametrize(
    ("flags", "message"),
    [(["--mean", 0.5], "--divide-by 255"), (["--std", 0], "deviation"), (["--crop", 2], "crop")],
)
def test_wrong_preprocessing_is_refused(product, flags, message):
    with pytest.raises(RefusedError, match=message):
        product.convert(IDENTITY, *flags)


@pytest.mark.parametrize("name", ["photo.jpg", "photo.png"])
def test_a_cut_file_is_refused_and_the_others_still_run(ready, name):
    seen(ready, Image.fromarray(PIXELS).resize((99, 99)), name)
    whole, cut = ready.folder / name, ready.folder / f"cut-{name}"
    cut.write_bytes(whole.read_bytes()[:-300])
    command = [*ready.runner, "run", ready.dab, cut, whole]
    done = subprocess.run(command, capture_output=True, text=True)
    assert done.returncode == 1
    assert f"cut-{name}: the image is truncated" in done.stderr
    assert done.stdout.startswith(f"{whole}\n")


def test_a_huge_image_is_refused_by_its_header(ready):
    header = b"IHDR" + struct.pack(">IIBBBBB", 20000, 20000, 8, 0, 0, 0, 0)
    chunk = struct.pack(">I", 13) + header + struct.pack(">I", zlib.crc32(header))
    (ready.folder / "huge.png").write_bytes(b"\x89PNG\r\n\x1a\n" + chunk + b"\0\0\0\0IDAT")
    with pytest.raises(RefusedError, match="image_pixels"):
        ready.dabnn("run", ready.dab, ready.folder / "huge.png")


@pytest.mark.parametrize("kind", ["GIF", "BMP", "TIFF", "WebP", "PPM"])
def test_another_format_is_named_whatever_the_files_ending(ready, kind):
    with pytest.raises(RefusedError, match=f"its format is {kind}"):
        seen(ready, Image.fromarray(PIXELS), "photo.jpg", format=kind)


@pytest.mark.parametrize(
    ("stored", "flags", "mean", "deviation"),
    [
        ("--divide-by 255 --mean 0.5 --std 0.2", "--divide-by 255", 127.5, 51),
        ("--divide-by 255 --mean 0.5 --std 0.2", "--mean 0.4", 102, 51),
        ("--divide-by 255 --mean 0.5 --std 0.2", "--std 1", 127.5, 255),
        ("--divide-by 255 --mean 0.5 --std 0.2", "--divide-by 2 --mean 3 --std 4", 6, 8),
        ("--divide-by 255 --std 0.2", "--divide-by 255 --mean 0.4", 102, 51),
        ("--mean 120 --std 60", "--mean 100", 100, 60),
        ("--divide-by 127.5 --mean 1", "--divide-by 127.5", 127.5, 127.5),
        ("--divide-by 255", "--divide-by 1", 0, 1),
        ("--divide-by 255", "--mean 0.5", 127.5, 255),
    ],
)
def test_a_flag_keeps_the_stored_others(product, stored, flags, mean, deviation):
    product.convert(IDENTITY, "--bgr", *stored.split())
    got = seen(product, Image.fromarray(PIXELS), flags=flags.split())
    np.testing.assert_allclose(got, (PIXELS[..., ::-1] - float(mean)) / deviation, atol=1e-4)


def test_a_new_divisor_for_a_stored_mean_is_refused(product):
    product.convert(IDENTITY, "--divide-by", 255, "--mean", 0.5)
    with pytest.raises(RefusedError, match="give --mean and --std too"):
        seen(product, Image.fromarray(PIXELS), flags=["--divide-by", 128])
