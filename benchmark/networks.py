"""Published architectures and layer shapes at full size, with seeded random weights."""

from collections.abc import Callable
from functools import partial

import numpy as np

from graph import Graph, Value

Built = tuple[Graph, Value]
STAGES = (64, 128, 256, 512)


def layer(side: int, channels: int, size: int, stride: int) -> Built:
    """Binarize, pad with -1, convolve, normalize: floats in and out, both NHWC."""
    g = Graph(1, side, side, channels)
    x = g.op("Transpose", g.input, perm=[0, 3, 1, 2])
    bits = g.op("Where", g.op("GreaterOrEqual", x, 0.0), 1.0, -1.0)
    y = g.norm(g.binary_conv(bits, channels, size, pad_value=-1.0, strides=[stride] * 2))
    return g, g.op("Transpose", y, perm=[0, 2, 3, 1])


def bireal18(side: int = 224, blocks: int = 4, widening: float = 1) -> Built:
    g = Graph(1, 3, side, side)
    widths = [round(width * widening) for width in STAGES]
    x = g.pool("MaxPool", g.norm(g.conv(g.input, widths[0], 7, 2)), 3, 2, 1)
    for width in widths:
        for _ in range(blocks):
            stride = 1 if width == x.data.shape[1] else 2
            bits = g.sign(x)
            if stride == 2:
                x = g.norm(g.conv(g.pool("AveragePool", x, 2, 2), width, 1))
            x = g.add(g.norm(g.binary_conv(bits, width, strides=[stride] * 2)), x)
    return g, g.head(x)


def quicknet() -> Built:
    g = Graph(1, 3, 224, 224)
    x = g.op("Relu", g.norm(g.conv(g.input, 16, 3, 2)))
    x = g.norm(g.conv(x, 16, 3, 2, group=16))
    for width in STAGES:
        if width > 64:
            x = g.pool("MaxPool", g.op("Relu", x), 2, 1)
            x = g.conv(x, width // 2, 3, 2, group=width // 2)
        x = g.norm(g.conv(x, width, 1))
        for _ in range(4):
            x = g.add(g.norm(g.op("Relu", g.binary_conv(g.sign(x), width, pad_value=1.0))), x)
    return g, g.head(g.op("Relu", x))


def reactnet_a() -> Built:
    g = Graph(1, 3, 224, 224)

    def shifted_prelu(x: Value) -> Value:
        slope = g.random.uniform(0.1, 0.9, (x.data.shape[1], 1, 1)).astype(np.float32)
        return g.bias(g.op("PRelu", g.bias(x), slope))

    x = g.norm(g.conv(g.input, 32, 3, 2))
    for width in (64, 128, 128, 256, 256, *[512] * 6, 1024, 1024):
        inputs = x.data.shape[1]
        stride = 2 if width not in (inputs, 64) else 1
        y = g.norm(g.binary_conv(g.sign(g.bias(x)), inputs, strides=[stride] * 2))
        y = shifted_prelu(g.add(y, g.pool("AveragePool", x, 2, 2) if stride == 2 else x))
        bits = g.sign(g.bias(y))
        parts = [g.add(g.norm(g.binary_conv(bits, inputs, 1)), y) for _ in range(width // inputs)]
        x = shifted_prelu(g.op("Concat", *parts, axis=1) if len(parts) > 1 else parts[0])
    return g, g.head(x)


def binary_densenet28() -> Built:
    g = Graph(1, 3, 224, 224)
    x = g.pool("MaxPool", g.op("Relu", g.norm(g.conv(g.input, 64, 7, 2))), 3, 2, 1)
    for layers, width in ((6, 160), (6, 192), (6, 256), (5, 0)):
        for _ in range(layers):
            x = g.op("Concat", x, g.binary_conv(g.sign(g.norm(x)), 64), axis=1)
        if width:
            x = g.conv(g.op("Relu", g.pool("MaxPool", g.norm(x), 2, 2)), width, 1)
    return g, g.head(g.op("Relu", g.norm(x)))


LAYERS: dict[str, Callable[[], Built]] = {
    f"{side}x{side}x{channels}_k{size}_s{stride}": partial(layer, side, channels, size, stride)
    for side, channels, size, stride in (
        (56, 64, 3, 1),
        (28, 128, 3, 1),
        (14, 256, 3, 1),
        (7, 512, 3, 1),
        (14, 256, 3, 2),
        (14, 256, 5, 1),
    )
}
NETWORKS: dict[str, Callable[[], Built]] = {
    build.__name__: build for build in (bireal18, quicknet, reactnet_a, binary_densenet28)
}
