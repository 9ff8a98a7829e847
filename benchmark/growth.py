"""Usage: growth.py ONNX2BNN. Measures how conversion grows with a model's depth and weights."""

import os
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import onnx

from networks import bireal18

CASES = {
    "Bi-Real Net 18": (4, 1.0),
    "ten times the binary layers": (40, 1.0),
    "ten times the weights": (4, 10**0.5),
}


def convert(converter: str, source: Path) -> tuple[float, float]:
    """Returns seconds, and peak megabytes."""
    start = time.perf_counter()
    command = ["/usr/bin/time", "--format=%M", converter, str(source), os.devnull]
    done = subprocess.run(command, capture_output=True, text=True, check=True)
    return time.perf_counter() - start, int(done.stderr.split()[-1]) * 1024 / 1e6


def main() -> None:
    with tempfile.TemporaryDirectory() as folder:
        source = Path(folder, "model.onnx")
        for name, (blocks, widening) in CASES.items():
            g, output = bireal18(blocks=blocks, widening=widening)
            onnx.save(g.model(output), source)
            seconds, memory = zip(*(convert(sys.argv[1], source) for _ in range(5)), strict=True)
            print(
                f"{name}: {len(g.nodes)} nodes, {source.stat().st_size / 1e6:.0f} MB of ONNX, "
                f"{statistics.median(seconds):.2f} s, {max(memory):.0f} MB"
            )


if __name__ == "__main__":
    main()
