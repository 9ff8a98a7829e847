"""Writes the benchmark layers and networks to build/models, as ONNX and converted."""

import subprocess
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import onnx

from graph import Graph
from networks import LAYERS, NETWORKS, Built

BUILD = Path(__file__).resolve().parents[1] / "build"


def call(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, check=True, stdout=subprocess.PIPE, text=True).stdout


@dataclass
class Prepared:
    graph: Graph
    model: onnx.ModelProto
    dab: Path
    input: Path


def prepare(name: str, build: Callable[[], Built], int8: bool = False) -> Prepared:
    folder = BUILD / "models"
    folder.mkdir(exist_ok=True)
    g, output = build()
    model = g.model(output)
    source, dab, data, samples = (
        folder / f"{name}.{end}" for end in ("onnx", "dab", "npy", "samples.npy")
    )
    onnx.save(model, source)
    np.save(data, g.input.data)
    if int8:
        np.save(samples, g.normal(8, *g.input.data.shape[1:]))
    call(BUILD / "release/bin/onnx2bnn", source, dab, *(["--int8", samples] if int8 else []))
    return Prepared(g, model, dab, data)


def print_row(*cells: object) -> None:
    print("|", " | ".join(str(cell) for cell in cells), "|", flush=True)


if __name__ == "__main__":
    for each, builder in {**LAYERS, **NETWORKS}.items():
        print(prepare(each, builder).dab)
