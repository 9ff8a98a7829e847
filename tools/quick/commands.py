"""Running other programs, and saying what went wrong."""

from __future__ import annotations

import os
import subprocess
import sys
from collections.abc import Sequence
from pathlib import Path


class BenchmarkError(Exception):
    """`message` says what to do, and `output` is the failing tool's."""

    def __init__(self, message: str, output: str = "") -> None:
        super().__init__(message)
        self.message, self.output = message, output


def printable(text: str) -> str:
    """Escapes what could control a terminal."""
    return "".join(c if c.isprintable() else c.encode("unicode_escape").decode() for c in text)


def say(line: str) -> None:
    print(f"quick_benchmark: {printable(line)}", file=sys.stderr, flush=True)


def run(
    command: Sequence[str | Path], advice: str, stdin: Path | None = None, quiet: bool = False
) -> str:
    """Returns the program's output. Unless `quiet`, its warnings are shown."""
    try:
        with (stdin or Path(os.devnull)).open("rb") as source:
            done = subprocess.run(command, stdin=source, capture_output=True, check=False)
    except OSError as error:
        raise BenchmarkError(f"cannot run {command[0]} ({error.strerror}): {advice}") from None
    output, errors = (raw.decode(errors="replace") for raw in (done.stdout, done.stderr))
    if done.returncode != 0:
        raise BenchmarkError(advice, output + errors)
    for line in [] if quiet else errors.splitlines():
        print(printable(line), file=sys.stderr)
    return output.replace("\r\n", "\n")
