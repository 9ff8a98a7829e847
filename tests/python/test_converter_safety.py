"""Models that lie or would explode, and conversions that are cut short."""

import os
import signal
import subprocess

import pytest

from models import normal, parse
from product import RefusedError, call


def chain(node, count):
    return " ".join(node.format(now=f"c{i + 1}", last=f"c{i}") for i in range(count))


@pytest.mark.parametrize(
    "nodes",
    [
        chain("{now} = Concat<axis = 0>({last}, {last})", 60),
        "c60 = Expand(c0, huge)",
        "c60 = Tile(c0, huge)",
        "c60 = Range(zero, far, one)",
        "c60 = Pad(c0, pads)",
        "e = Expand(c0, wide)  f = Transpose(e)  g = Mul(e, f)  c60 = MatMul(g, g)",
        "e = Expand(c0, wide)  f = Transpose(e)  g = Mul(e, f)  c1 = Neg(g) "
        + chain("{now} = Sin({last})", 60).removeprefix("c1 = Sin(c0)"),
    ],
    ids=["doubling", "expand", "tile", "range", "pad", "product", "work"],
)
def test_constants_that_would_explode_are_refused(product, nodes):
    model = parse(
        f"(float[1] x) => (y) {{ {nodes}  y = Add(x, c60) }}",
        c0=normal(1),
        huge=[1 << 27],
        wide=[1, 4000],
        pads=[0, 1 << 40],
        zero=0.0,
        one=1.0,
        far=1e18,
    )
    with pytest.raises(RefusedError, match=r"limit|far more than it stores"):
        product.convert(model)


@pytest.mark.parametrize("dims", [[5], [1 << 26], [1 << 62, 4], [-4], [-1, -4]])
def test_lying_sizes_are_refused(product, dims):
    model = parse("(float[1] x) => (y) { y = Add(x, w) }", w=normal(4))
    model.graph.initializer[0].dims[:] = dims
    with pytest.raises(RefusedError, match='"w"'):
        product.convert(model)


def test_a_kill_while_writing_keeps_the_old_file(product):
    """The library below ends the process with half of the new file on disk."""
    product.convert(parse("(float[1] x) => (y) { y = Neg(x) }"))
    before = product.dab.read_bytes()
    source, library = product.folder / "kill.c", product.folder / "kill.so"
    source.write_text(
        "#include <signal.h>\n#include <unistd.h>\n"
        "int fsync(int file) { ftruncate(file, lseek(file, 0, SEEK_CUR) / 2); return raise(9); }"
    )
    call("cc", "-shared", "-fPIC", source, "-o", library)
    command = [*product.converter, product.folder / "model.onnx", product.dab]
    done = subprocess.run(command, env=os.environ | {"LD_PRELOAD": str(library)})
    assert done.returncode == -signal.SIGKILL
    assert product.dab.read_bytes() == before


def test_a_full_disk_is_named(product):
    product.convert(parse("(float[1] x) => (y) { y = Neg(x) }"))
    with pytest.raises(RefusedError, match="No space left"):
        call(*product.converter, product.folder / "model.onnx", "/dev/full")
