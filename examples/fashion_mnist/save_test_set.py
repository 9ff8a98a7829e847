"""Saves Fashion-MNIST's test set here, as test_images.npy and test_labels.npy."""

import argparse
import gzip
from pathlib import Path

import numpy as np

parser = argparse.ArgumentParser(description=__doc__)
parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
folder = parser.parse_args().data
for name, rank, shape in (("images", 3, (-1, 1, 28, 28)), ("labels", 1, (-1,))):
    source = folder / f"t10k-{name}-idx{rank}-ubyte.gz"
    if not source.is_file():
        parser.error(f"{source} is missing. On Debian: apt-get install dataset-fashion-mnist")
    values = np.frombuffer(gzip.decompress(source.read_bytes()), np.uint8, offset=4 + 4 * rank)
    np.save(f"test_{name}.npy", values.reshape(shape))
