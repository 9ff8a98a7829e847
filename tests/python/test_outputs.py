"""Neither program harms a file or a stream with its output."""

import io
import subprocess

import numpy as np
import onnx
import pytest

from models import normal, parse, signs
from product import RefusedError, call

X = normal(1, 64)


def dense():
    return parse("(float[1, 64] x) => (y) { s = Sign(x)  y = MatMul(s, w) }", w=signs(64, 2))


@pytest.mark.parametrize("alias", ["x.npy", "./x.npy", "link.npy"])
def test_run_keeps_its_input(product, alias):
    product.convert(dense())
    (product.folder / "link.npy").symlink_to(x := product.save("x.npy", X))
    output = f"{product.folder}/{alias}"
    with pytest.raises(RefusedError, match="would overwrite the input"):
        product.dabnn("run", product.dab, "--input", f"x={x}", "--output", output)
    np.testing.assert_array_equal(np.load(x), X)


def test_two_spellings_of_one_output_are_refused(product):
    product.convert(dense(), "--output", "s")
    outputs = [f"--output={product.folder}/{name}" for name in ("y.npy", "./y.npy")]
    with pytest.raises(RefusedError, match="two outputs would go to"):
        product.dabnn("run", product.dab, "--input", product.save("x.npy", X), *outputs)


@pytest.mark.parametrize("name", ["weights.bin", "x.npy", "names.txt", "list.txt"])
def test_the_converter_keeps_all_that_it_reads(product, monkeypatch, name):
    monkeypatch.chdir(product.folder)
    onnx.save(
        dense(), "a.onnx", save_as_external_data=True, location="weights.bin", size_threshold=0
    )
    product.save("x.npy", X)
    (product.folder / "names.txt").write_text("a\nb\n")
    (product.folder / "list.txt").write_text("y\n")
    flags = "--int8", "x=x.npy", "--label-names", "names.txt", "--binary-list", "list.txt"
    before = (product.folder / name).read_bytes()
    with pytest.raises(RefusedError, match=f"would overwrite .*{name}"):
        call(*product.converter, "a.onnx", name, *flags)
    assert (product.folder / name).read_bytes() == before


def test_a_piped_model_has_no_table_in_it(product):
    product.convert(dense())
    command = [*product.converter, product.folder / "model.onnx", "/dev/stdout"]
    done = subprocess.run(command, capture_output=True, check=True)
    assert (done.stdout, done.stderr.decode()) == (product.dab.read_bytes(), product.report)
    done = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, check=True)
    assert done.stdout == product.dab.read_bytes()


@pytest.mark.parametrize("stream", ["/dev/stdout", "/dev/fd/{}"])
def test_a_log_is_added_to(product, stream):
    product.convert(dense())
    (log := product.folder / "log").write_bytes(b"earlier\n")
    run = [*product.runner, "run", product.dab, "--input", product.save("x.npy", X), "--output"]
    with log.open("ab") as file:
        options = {"stdout": file} if stream == "/dev/stdout" else {"pass_fds": [file.fileno()]}
        for command in [*product.converter, product.folder / "model.onnx"], run:
            subprocess.run([*command, stream.format(file.fileno())], check=True, **options)
    start = b"earlier\n" + product.dab.read_bytes()
    assert log.read_bytes().startswith(start)
    y = np.load(io.BytesIO(log.read_bytes()[len(start) :]))
    np.testing.assert_array_equal(y, np.sign(X) @ signs(64, 2))
