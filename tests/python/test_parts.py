"""An include that crosses the layers of docs/architecture.md doesn't build."""

import json
import shlex
import subprocess
from pathlib import Path

import pytest

DATABASE = Path(__file__).parents[2] / "build/release/compile_commands.json"


def can_include(target, header):
    entry = next(e for e in json.loads(DATABASE.read_text()) if f"/{target}.dir/" in e["command"])
    words = shlex.split(entry["command"])
    command = [*words[: words.index("-o")], "-E", "-xc++", "-"]
    source = f'#if !__has_include("{header}")\n#error\n#endif\n'.encode()
    done = subprocess.run(command, input=source, cwd=entry["directory"], capture_output=True)
    return done.returncode == 0


@pytest.mark.parametrize(
    ("target", "allowed", "forbidden"),
    [
        ("dabnn_base", "dabnn/status.h", ["shape.h"]),
        ("dabnn_graph", "errors.h", ["format.h", "evaluate.h"]),
        ("dabnn_kernels", "arithmetic.h", ["operators.h", "step.h"]),
        ("dabnn_ops", "product_kernel.h", ["layouts/pairing.h", "simd/tile.h", "network.h"]),
        ("dabnn_compiler", "operator.h", ["evaluate.h", "format.h", "thread_pool.h"]),
        ("dabnn_runtime", "plan.h", ["evaluate.h", "terminal.h"]),
        ("dabnn_c", "guarded.h", ["program.h", "graph.h"]),
        ("dabnn_converter", "graph.h", ["commands.h", "image_file.h", "registry.h", "plan.h"]),
        ("dabnn_command", "terminal.h", ["operator.h", "program.h", "convert.h"]),
    ],
)
def test_a_part_sees_only_the_parts_that_it_names(target, allowed, forbidden):
    assert can_include(target, allowed)
    assert [header for header in forbidden if can_include(target, header)] == []
