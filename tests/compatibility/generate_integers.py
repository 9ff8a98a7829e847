"""Adds a file whose nodes check their integers. It is called as generate.py is."""

import sys
import tempfile
from pathlib import Path

import numpy as np
from generate import add, parse


def checked_integers():
    text = "(int64[1, 4] x) => (y) { p = Mul(x, factor) y = Mod(p, buckets) }"
    return parse(text, factor=31337, buckets=1009), [np.int64([[0, 7, -300, 535]])]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as temporary:
        add(sys.argv[1], Path(sys.argv[2]), checked_integers, Path(temporary))
