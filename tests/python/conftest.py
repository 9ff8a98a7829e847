import platform
from pathlib import Path

import pytest

from product import Product

EMULATORS = {"aarch64": ["qemu-aarch64"], "armv7": ["qemu-arm"]}
EMULATORS |= {"android-arm64": ["qemu-aarch64"], "android-armv7": ["qemu-arm"]}


def pytest_addoption(parser):
    parser.addoption("--target", default="release", help="the preset whose `dabnn` runs the models")
    parser.addoption("--converter", default="release", help="the preset whose `onnx2bnn` is used")
    parser.addoption("--seeds", type=int, default=200, help="how many random graphs")


def pytest_generate_tests(metafunc):
    if "seed" in metafunc.fixturenames:
        metafunc.parametrize("seed", range(metafunc.config.getoption("--seeds")))


@pytest.fixture
def product(request, tmp_path):
    build = Path(__file__).parents[2] / "build"
    target = request.config.getoption("--target")
    emulator = [] if target == platform.machine() else EMULATORS.get(target, [])
    converter = build / request.config.getoption("--converter") / "bin/onnx2bnn"
    counter = build / "release/bin/count_allocations" if target == "release" else None
    return Product([converter], [*emulator, build / target / "bin/dabnn"], tmp_path, counter)
