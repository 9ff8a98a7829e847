"""How `dabnn bench` and quick_benchmark.py show where a large model's time goes."""

import fcntl
import importlib
import json
import os
import re
import struct
import subprocess
import termios
import unicodedata
from pathlib import Path

import pytest

from models import normal, parse, signs

BLOCKS = 32
FUNCTIONS = ["Floor", "Ceil", "Round", "Exp", "Log", "Sqrt", "Erf", "Tanh", "Abs", "Sin", "Cos"]
SCOPE = "StatefulPartitionedCall/模型/\x1b[2J" * 6
TIMED = r" *(\d+\.\d{3}) +(\d+\.\d)%  (#*) +"


@pytest.fixture
def large(product, monkeypatch):
    """Long names, many operations, and one operation whose text is long."""
    monkeypatch.delenv("COLUMNS", raising=False)
    nodes = [f"b{i} = Sign(x{i}) x{i + 1} = MatMul(b{i}, w)" for i in range(BLOCKS)]
    nodes += [f"c{i + 1} = {'Mul' if i % 2 else 'Add'}(c{i}, k)" for i in range(30)]
    # Each function has an input of its own, so that nothing can fuse with it.
    nodes += [f"y{name} = {name}(x{name})" for name in FUNCTIONS]
    inputs = ["float[1, 64] x0", "float[2, 64] c0"]
    inputs += [f"float[{i + 3}] x{name}" for i, name in enumerate(FUNCTIONS)]
    outputs = [f"x{BLOCKS}", "c30", *(f"y{name}" for name in FUNCTIONS)]
    text = f"({', '.join(inputs)}) => ({', '.join(outputs)}) {{ {' '.join(nodes)} }}"
    model = parse(text, w=signs(64, 64), k=normal(64))
    for node in model.graph.node:
        node.name = f"{SCOPE}/{node.output[0]}"
    product.convert(model)
    return product


def measured(product):
    return json.loads(product.dabnn("bench", product.dab, "--runs", 1, "--json"))


@pytest.fixture
def report(monkeypatch):
    monkeypatch.syspath_prepend(Path(__file__).parents[2] / "tools")
    return importlib.import_module("quick.report")


@pytest.fixture(params=["bench", "quick_benchmark"])
def show(request, large, report, monkeypatch):
    def shown(all_layers=False, columns=None):
        if request.param == "quick_benchmark":
            return report.as_text({"device": "here", **measured(large)}, all_layers, columns)
        monkeypatch.setenv("COLUMNS", str(columns or ""))
        return large.dabnn("bench", large.dab, "--runs", 1, *["--all-layers"] * all_layers)

    return shown


def widest(text):
    return max(
        len(line) + sum(unicodedata.east_asian_width(c) == "W" for c in line)
        for line in text.splitlines()
    )


def test_totals_and_the_slowest_layers_lead(large, show):
    totals, slowest, rest = (part.splitlines() for part in show().split("\n\n"))
    count = len(large.layers())
    assert totals[0].split() == ["ms", "share", "layers", "operation"]
    rows = [re.fullmatch(TIMED + r"(\d+)  (.+)", line).groups() for line in totals[1:]]
    assert len(rows) == 12
    assert rows[-1][4].endswith(" others")
    assert sum(int(row[3]) for row in rows) == count
    assert sum(float(row[1]) for row in rows) == pytest.approx(100, abs=0.61)
    assert max(len(row[2]) for row in rows) == 12

    named = [re.fullmatch(TIMED + r"\.\.\..+/\w+", line).groups() for line in slowest[1::2]]
    assert len(named) == 10
    for ranked in rows[:-1], named:
        order = [(float(row[0]), float(row[1]), row[2]) for row in ranked]
        assert order == sorted(order, reverse=True)
    assert {line.split()[-1] for line in slowest[2::2]} <= {x["kernel"] for x in large.layers()}
    assert rest[0] == f"--all-layers lists all {count} layers"
    assert rest[1].startswith(f"{BLOCKS} dense layers are on the CPU: ")


@pytest.mark.parametrize("columns", [60, 80, 131])
@pytest.mark.parametrize("all_layers", [False, True])
def test_it_fits_the_terminal(show, all_layers, columns):
    text = show(all_layers, columns)
    assert columns - 2 <= widest(text) <= columns
    assert "\x1b" not in text


def test_in_a_pipe_the_summary_fits_and_the_list_is_whole(large, show):
    assert widest(show()) <= 80
    listed = show(all_layers=True).split("\n\n")[2].splitlines()[1:]
    assert [line.split()[:2] for line in listed] == [
        [layer["name"].replace("\x1b", "\\x1b"), layer["operation"]] for layer in large.layers()
    ]


def test_bench_asks_the_terminal_for_its_width(large):
    screen, terminal = os.openpty()
    fcntl.ioctl(terminal, termios.TIOCSWINSZ, struct.pack("4H", 24, 100, 0, 0))
    command = [*large.runner, "bench", large.dab, "--runs", "1"]
    # readline may have put a COLUMNS in this process's environment that os.environ doesn't show.
    with subprocess.Popen(command, stdout=terminal, env=dict(os.environ)) as process:
        os.close(terminal)
        with os.fdopen(screen, encoding="utf-8") as lines:
            shown = []
            while not shown or not shown[-1].startswith("warm runs"):
                shown.append(next(lines))
    assert process.returncode == 0
    assert 98 <= widest("".join(shown)) <= 100


def test_the_json_has_the_totals_and_every_layer(large):
    results = measured(large)
    totals = {each["operation"]: each for each in results["operations"]}
    binary = [layer["median_ms"] for layer in results["layers"] if layer["binary"]]
    assert totals["binary Dense"]["layers"] == len(binary) == BLOCKS
    assert totals["binary Dense"]["total_ms"] == pytest.approx(sum(binary))
    assert sum(each["layers"] for each in totals.values()) == len(large.layers())


def test_a_long_operation_leaves_room_for_its_kernel(report):
    operation = "Reduce+Sub+Mul+" * 20 + "Binarize"
    layer = {"name": "norm", "operation": operation, "kernel": "rows_neon", "median_ms": 0}
    assert report.slowest([layer], 0, 60)[2].split() == ["Reduce+Sub+Mul+R...", "rows_neon"]
