"""Lays out what `dabnn bench --json` measured."""

from __future__ import annotations

from typing import Any

from .commands import printable


def table(layers: list[dict[str, Any]]) -> list[str]:
    total = sum(layer["median_ms"] for layer in layers) or 1
    rows = [["layer", "operation", "kernel", "ms", "share"]]
    for layer in layers:
        kernel = "DSP" if layer.get("place") == "dsp" else layer["kernel"]
        times = [f"{layer['median_ms']:.3f}", f"{layer['median_ms'] / total:.1%}"]
        rows.append([*map(printable, (layer["name"], layer["operation"], kernel)), *times])
    widths = [max(len(row[column]) for row in rows) for column in range(5)]
    return ["  ".join(f"{row[i]:{'<<<>>'[i]}{widths[i]}}" for i in range(5)) for row in rows]


def as_text(results: dict[str, Any]) -> str:
    places = [
        printable(f"{layer['name']} is on the {layer['place'].upper()}: {layer['reason']}")
        for layer in results["layers"]
        if "place" in layer
    ]
    summary = (
        "device   {name}\n"
        "threads  {threads}\n"
        "loading  {load_ms:.3f} ms, session {session_ms:.3f} ms, first run {first_run_ms:.3f} ms\n"
        "median   {median_ms:.3f} ms (80% of {runs} runs between {p10_ms:.3f} and {p90_ms:.3f})"
    ).format_map({**results, "name": printable(results["device"])})
    return "\n".join([*table(results["layers"]), "", *places, summary])
