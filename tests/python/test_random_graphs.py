"""Seeded random graphs give ONNX Runtime's outputs."""

import numpy as np

from graph import Graph


class Generator:
    """Each `add_` method takes an [N, C, H, W] value and returns another."""

    def __init__(self, seed):
        self.choice = np.random.default_rng(seed)
        self.g = Graph(
            self.pick(1, 1, 2),
            self.pick(3, 8, 16, 40),
            self.pick(5, 8),
            self.pick(6, 9),
            seed=seed,
            opset=22,
        )
        self.values = [self.g.input]

    def pick(self, *items):
        return items[self.choice.integers(len(items))]

    def partner(self, x, skip=()):
        """An earlier value that has x's shape, but for the axes in `skip`."""
        key = np.delete(x.data.shape, skip).tolist()
        return self.pick(*[v for v in self.values if np.delete(v.data.shape, skip).tolist() == key])

    def off_zero(self, x):
        y = self.g.bias(x)
        self.g.keep_off_zero(y, y.shift)
        return y

    def window(self, x):
        sizes = [self.pick(*range(1, min(side, 3) + 1)) for side in x.data.shape[2:]]
        pads = [int(self.choice.integers(size)) for size in sizes * 2]
        return {
            "kernel_shape": sizes,
            "pads": pads,
            "strides": [self.pick(1, 1, 1, 2) for _ in sizes],
        }

    def convolve(self, x, make_weights, kind="Conv"):
        channels = x.data.shape[1]
        group = self.pick(1, 1, 1, channels, 2 - channels % 2)
        outputs = group * (1 if group == channels > 2 else self.pick(3, 8, 16))
        window = self.window(x)
        shape = (outputs, channels // group) if kind == "Conv" else (channels, outputs // group)
        if kind != "Conv":
            window["pads"] = [0, 0, *[pad // 2 for pad in window["pads"][2:]]]
        weights = make_weights(*shape, *window["kernel_shape"])
        return self.g.op(
            kind, x, weights / np.float32(np.sqrt(weights.size / outputs)), group=group, **window
        )

    def binarize(self, x):
        g, x = self.g, self.off_zero(x)
        spelling = self.pick("sign", "where", "cast", "estimator")
        if spelling == "where":
            return g.op(
                "Where",
                g.op(self.pick("Less", "GreaterOrEqual"), x, 0.0),
                0.7,
                self.pick(-0.7, 0.2),
            )
        if spelling == "cast":
            return g.op("Cast", g.op("Greater", x, 0.0), to=1)
        soft = g.op("Clip", x, -1.0, 1.0)
        return (
            g.op("Sign", x)
            if spelling == "sign"
            else g.op("Add", g.op("Sub", g.op("Sign", x), soft), soft)
        )

    def add_binary_conv(self, x):
        bits = self.binarize(x)
        for _ in range(self.pick(0, 0, 1, 2)):
            bits = self.pick(
                self.add_pad,
                self.add_pool,
                self.add_transpose,
                self.add_slice,
                self.add_shuffle,
                self.add_resize,
            )(bits)
        return self.convolve(bits, self.g.signs, self.pick("Conv", "Conv", "Conv", "ConvTranspose"))

    def add_float_conv(self, x):
        return self.convolve(
            x, self.pick(self.g.normal, self.g.signs), self.pick("Conv", "Conv", "ConvTranspose")
        )

    def add_dense(self, x):
        g = self.g
        flat = g.op("Flatten", self.pick(self.binarize, self.add_norm)(x))
        weights = g.signs(flat.data.shape[1], 48) / np.float32(flat.data.shape[1] ** 0.5)
        return g.op("Reshape", g.op(self.pick("Gemm", "MatMul"), flat, weights), [0, 4, 3, 4])

    def add_norm(self, x):
        g, channels = self.g, x.data.shape[1]
        if self.pick(True, False):
            return g.op("LayerNormalization", x, g.normal(x.data.shape[3]), epsilon=0.1)
        return g.op(
            "BatchNormalization",
            x,
            g.normal(channels),
            g.normal(channels),
            g.normal(channels),
            1 + g.normal(channels) ** 2,
        )

    def add_function(self, x):
        kinds = (
            "Relu Relu LeakyRelu Tanh Sigmoid HardSwish "
            "HardSigmoid Elu Erf Gelu Abs Neg Identity Softplus"
        )
        return self.g.op(self.pick(*kinds.split()), x)

    def add_composite(self, x):
        g = self.g
        return self.pick(
            lambda: g.op("Sqrt", g.op("Add", g.op("Pow", x, 2.0), 1.0)),
            lambda: g.op("Div", x, g.op("Exp", g.op("Clip", x, -1.0, 0.5))),
            lambda: g.op("Round", g.op("Sigmoid", self.off_zero(x))),
            lambda: g.op("Where", g.op("Less", self.off_zero(x), 0.0), x, self.partner(x)),
            lambda: g.op(self.pick("Softmax", "LogSoftmax"), x, axis=self.pick(0, 1, 2, -1)),
        )()

    def add_constant(self, x):
        shape = self.pick(
            (), (x.data.shape[1], 1, 1), (x.data.shape[1], 1, 1), x.data.shape[3:], x.data.shape[1:]
        )
        kind = self.pick("Add", "Sub", "Mul", "Max", "Min", "PRelu")
        operands = [x, np.asarray(self.g.normal(*shape))]
        return self.g.op(
            kind, *(operands if kind == "PRelu" or self.pick(True, False) else operands[::-1])
        )

    def add_merge(self, x):
        return self.g.op(self.pick("Add", "Add", "Add", "Sum", "Sub", "Max"), x, self.partner(x))

    def add_reduction(self, x):
        g = self.g
        reduced = self.pick(
            lambda: g.op(self.pick("GlobalAveragePool", "GlobalMaxPool"), x),
            lambda: g.op(self.pick("ReduceMean", "ReduceMax"), x, self.pick([1], [2, 3], [0, 2])),
            lambda: g.op("Unsqueeze", g.op("ReduceMean", x, [2], keepdims=0), [2]),
        )()
        return g.op(
            "Mul", x, g.op("Tanh", self.pick(reduced, g.op("Expand", reduced, g.op("Shape", x))))
        )

    def add_pool(self, x):
        more = self.pick({}, {"count_include_pad": 0}, {"count_include_pad": 1})
        return self.g.op(
            "AveragePool" if more else "MaxPool",
            x,
            ceil_mode=self.pick(0, 1),
            **self.window(x),
            **more,
        )

    def add_pad(self, x):
        pads = [0, self.pick(0, 0, 0, 1), 1, self.pick(0, 2), 0, 0, self.pick(0, 1), 1]
        if self.pick(True, True, False):
            return self.g.op("Pad", x, pads, self.pick(0.0, 0.0, 1.0, -1.0))
        return self.g.op("Pad", x, pads, mode="edge")

    def add_concat(self, x):
        axis = self.pick(1, 1, 1, 2)
        return self.g.op("Concat", x, self.partner(x, [axis]), axis=axis)

    def add_transpose(self, x):
        return self.g.op("Transpose", x, perm=self.pick([0, 1, 3, 2], [0, 2, 3, 1], [0, 3, 1, 2]))

    def add_slice(self, x):
        axis = self.pick(1, 2, 3)
        size = x.data.shape[axis]
        if self.pick(True, False):
            return self.g.op("Gather", x, self.choice.integers(-size, size, 4), axis=axis)
        start, end, step = self.pick((size // 3, size, 1), (0, 999, 2), (-1, -999, -1))
        return self.g.op("Slice", x, [start], [end], [axis], [step])

    def add_shuffle(self, x):
        g, (n, c, h, w) = self.g, x.data.shape
        if c % 4 == 0 and self.pick(True, False):
            return g.op("DepthToSpace", x, blocksize=2, mode=self.pick("DCR", "CRD"))
        if h % 2 == w % 2 == 0:
            return g.op("SpaceToDepth", x, blocksize=2)
        y = g.op("Transpose", g.op("Reshape", x, [n, 2 - c % 2, -1, h, w]), perm=[0, 2, 1, 3, 4])
        return g.op("Reshape", y, [n, c, h, w])

    def add_resize(self, x):
        return self.g.op(
            "Resize", x, None, np.float32([1, 1, 2, 1.5]), mode=self.pick("nearest", "linear")
        )

    def build(self):
        steps = [getattr(self, name) for name in sorted(dir(self)) if name.startswith("add_")]
        steps += [self.add_binary_conv] * 4 + [self.add_merge, self.add_constant]
        for _ in range(10):
            x = self.pick(*self.values[-1:] * 6, *self.values)
            y = self.pick(*steps)(x)
            if y.data.size < 20000 and np.abs(y.data).max() < 100:
                self.values.append(y)
        return self.values[-3:]


def test_random_graph(product, seed):
    generator = Generator(seed)
    g, outputs = generator.g, {value.name: value for value in generator.build()}
    model = g.model(outputs.popitem()[1])
    model.graph.output.extend(g.model(value).graph.output[0] for value in outputs.values())
    product.check(model, g.input.data, tolerance=1e-3)
