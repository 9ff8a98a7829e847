from __future__ import annotations

import argparse
import dataclasses
import json
import sys
from pathlib import Path

from .. import __version__
from .report import as_text, printable


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(
        prog="dabnn-verify",
        description="Compares a converted model with its ONNX file under ONNX Runtime, layer by "
        "layer. It exits with 1 if they differ by more than rounding or --int8 explains.",
        epilog="Example: dabnn-verify net.onnx net.dab --input images.npy",
    )
    parser.add_argument("onnx", type=Path, help="the ONNX model")
    parser.add_argument("dab", type=Path, help="what onnx2bnn made of it")
    parser.add_argument(
        "--input",
        action="append",
        default=[],
        metavar="[NAME=]X.npy",
        help="samples, once for each input (default: random ones)",
    )
    parser.add_argument(
        "--samples",
        type=int,
        metavar="N",
        help="how many (default: all given, or at least 8 random ones)",
    )
    parser.add_argument("--json", action="store_true", help="print JSON")
    parser.add_argument("--version", action="version", version=__version__)
    options = parser.parse_args()
    if options.samples is not None and options.samples < 1:
        parser.error("--samples must be at least 1")
    return options


def fail(message: str) -> int:
    print(f"dabnn-verify: {printable(message)}", file=sys.stderr)
    return 1


def main() -> int:
    options = parse_arguments()
    try:
        from .comparison import verify
    except ModuleNotFoundError as error:
        return fail(
            f"{error.name} is missing. Install dabnn with its `verify` extra, or run: "
            "pip install onnx onnxruntime"
        )
    try:
        findings = verify(options.onnx, options.dab, options.input, options.samples)
    except (OSError, TypeError, ValueError, MemoryError) as error:
        return fail(str(error))
    except KeyboardInterrupt:
        return 130
    if options.json:
        print(json.dumps(dataclasses.asdict(findings), indent=2))
    else:
        print(as_text(findings).encode(sys.stdout.encoding, "replace").decode(sys.stdout.encoding))
    if findings.verdict == "mismatch":
        return fail(f"{options.dab} does not compute what {options.onnx} does")
    return 0
