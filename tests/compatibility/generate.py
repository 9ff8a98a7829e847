"""Adds files of the current format to a folder, with ONNX Runtime's outputs for them.

    build/venv/bin/python tests/compatibility/generate.py build/release/bin/onnx2bnn FOLDER

It never replaces a file: those of a release stay as that release wrote them.
"""

import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import onnx

sys.path.append(str(Path(__file__).parents[1] / "python"))
from models import normal, parse, signs
from product import oracle

LABELS = ["cat", "Hündin", "猫", 'a "quoted" 🐕']
UNARY = "Abs Sign Floor Ceil Round Exp Erf Tanh Sigmoid Elu Gelu HardSigmoid HardSwish Softplus"
BINARY = ["Add", "Sub", "Mul", "Div", "Max", "Min", "PRelu"]


def joined(parts):
    """Nodes that flatten the named tensors into one output."""
    nodes = " ".join(f"flat_{name} = Flatten<axis = 0>({name})" for name in parts)
    return f"{nodes} y = Concat<axis = 1>({', '.join(f'flat_{name}' for name in parts)})"


def classifier():
    model = parse(
        """(float[1, 3, 8, 12] image) => (scores) {
        stem = Conv<pads = [1, 1, 1, 1]>(image, w0, b0)  bits = Sign(stem)
        sums = Conv<pads = [1, 1, 1, 1]>(bits, w1, b1)  block = Add(sums, stem)
        pooled = MaxPool<kernel_shape = [4, 4], strides = [4, 4]>(block)  flat = Flatten(pooled)
        shifted = Sub(flat, b2)  features = Sign(shifted)  scores = Gemm(features, w2, b3) }""",
        w0=normal(16, 3, 3, 3) / 5,
        b0=normal(16, seed=1) / 5,
        w1=signs(16, 16, 3, 3) / 16,
        b1=normal(16, seed=2) / 5,
        b2=normal(96, seed=3) / 5 + 2,
        w2=signs(96, 4) / 8,
        b3=normal(4, seed=4),
    )
    return model, [normal(1, 3, 8, 12, seed=5)]


def ports():
    model = parse(
        """(uint8[2, 3] bytes, float[3] reals, int8[3] small, int32[3] whole)
        => (int64[2] best, float[2, 3] sum, bool[2, 3] large) {
        a = Cast<to = 1>(bytes)  b = Cast<to = 1>(small)  c = Cast<to = 1>(whole)
        sum = Sum(a, reals, b, c)  best = ArgMax<axis = 1, keepdims = 0>(sum)
        large = Greater(sum, bound) }""",
        bound=100.0,
    )
    given = np.uint8([[1, 200, 3], [4, 5, 255]]), np.float32([0.5, 1, 2])
    return model, [*given, np.int8([-3, 2, 1]), np.int32([7, -8, 9])]


def functions():
    calls = {f"u_{kind}": f"{kind}(x)" for kind in [*UNARY.split(), "Sin", "Cos", "Relu"]}
    calls |= {f"b_{kind}": f"{kind}(x, z)" for kind in BINARY}
    calls |= {
        "root": "Sqrt(u_Abs)",
        "log": "Log(u_Abs)",
        "fast_gelu": 'Gelu<approximate = "tanh">(x)',
        "power": "Pow(u_Abs, z)",
        "rest": "Mod<fmod = 1>(x, z)",
    }
    nodes = " ".join(f"{name} = {call}" for name, call in calls.items())
    nodes += """ whole = Cast<to = 6>(x)  truncated = Cast<to = 1>(whole)
        same = Equal(u_Floor, u_Round)  less = Less(x, z)  at_most = LessOrEqual(u_Ceil, u_Round)
        a = Where(same, x, z)  b = Where(less, x, z)  c = Where(at_most, x, z) """
    nodes += joined([*calls, "truncated", "a", "b", "c"])
    model = parse(f"(float[2, 5] x, float[2, 5] z) => (y) {{ {nodes} }}", opset=20)
    return model, [2 * normal(2, 5), normal(2, 5, seed=1)]


def movement():
    reductions = ["Sum", "Mean", "Prod", "Max", "Min"]
    nodes = " ".join(f"r{kind} = Reduce{kind}(x, two)" for kind in reductions)
    parts = [f"r{kind}" for kind in reductions]
    parts += ["first", "last", "soft", "logs", "top", "places", "product", "turned", "cut"]
    model = parse(
        f"""(float[1, 2, 3, 4] x, int64[2] picks) => (y) {{ {nodes}
        whole = Round(x)  i = ArgMax<axis = 3>(whole)  first = Cast<to = 1>(i)
        j = ArgMax<axis = 3, select_last_index = 1>(whole)  last = Cast<to = 1>(j)
        soft = Softmax<axis = 2>(x)  logs = LogSoftmax(x)
        top, k = TopK(x, two)  places = Cast<to = 1>(k)
        turned = Transpose<perm = [0, 1, 3, 2]>(x)  product = MatMul(x, turned)
        cut = Slice(x, two, end, two, back)  padded = Pad(x, pads, fill)
        picked = Gather<axis = 3>(x, picks)  grown = Resize<mode = "linear">(x, , scales)
        {joined([*parts, "padded", "picked", "grown"])} }}""",
        opset=18,
        two=[2],
        end=[-9],
        back=[-2],
        pads=[0, 0, 1, 0, 0, 0, 0, 2],
        fill=1.5,
        scales=np.float32([1, 1, 2, 1.5]),
    )
    return model, [normal(1, 2, 3, 4), np.int64([-1, 1])]


def layers():
    window = "kernel_shape = [3, 2], strides = [2, 2], pads = [1, 0, 1, 0]"
    parts = ["grouped", "packed", "three", "lopsided", "integer", "table", "attention"]
    model = parse(
        f"""(float[1, 8, 6, 5] x) => (y) {{
        grouped = Conv<group = 2, dilations = [2, 1], pads = [1, 0, 2, 1]>(x, floats, bias)
        packed = Conv<strides = [2, 1]>(x, bits)
        sign = Sign(x)  three = Conv<pads = [1, 1, 1, 1]>(sign, bits)
        scaled = Mul(x, slopes)  above = Greater(scaled, step)  levels = Where(above, high, low)
        bordered = Pad(levels, pads, low)  lopsided = Conv(bordered, uneven)
        q = QuantizeLinear(x, step, zero)  d = DequantizeLinear(q, step, zero)
        w = DequantizeLinear(bytes, step, zero)  integer = Conv(d, w)  table = Tanh(d)
        positive = Greater(x, step)  left = Where(positive, one, minus)
        right = Transpose<perm = [0, 1, 3, 2]>(left)  attention = MatMul(left, right)
        most = MaxPool<{window}>(x)  mean = AveragePool<{window}>(x)
        full = AveragePool<{window}, count_include_pad = 1, ceil_mode = 1>(x)
        {joined([*parts, "most", "mean", "full"])} }}""",
        opset=19,
        floats=normal(4, 4, 3, 2),
        bias=normal(4),
        bits=signs(3, 8, 3, 3) / 4,
        uneven=signs(3, 8, 3, 3, seed=1) / 4 + 0.125,
        bytes=(20 * normal(3, 8, 1, 1)).astype(np.int8),
        slopes=signs(8, 1, 1),
        pads=[0, 0, 1, 1] * 2,
        zero=np.int8(3),
        step=0.0625,
        high=1.5,
        low=-0.5,
        one=1.0,
        minus=-1.0,
    )
    x = normal(1, 8, 6, 5)
    return model, [np.where(abs(x) < 0.3, np.float32(0), x)]


def calibrated():
    """Its numbers fill the 8 bits exactly, so quantizing them loses nothing."""
    weights = np.float32([[127, -127], [3, 64], [-20, 127], [-127, 5]])
    model = parse("(float[1, 4] x) => (y) { y = MatMul(x, w) }", w=weights)
    return model, [np.float32([[0, 255, 17, 128]])]


MAKERS = (classifier, ports, functions, movement, layers, calibrated)


def add(converter, folder, make, scratch):
    stem = folder / make.__name__
    if stem.with_suffix(".dab").exists():
        return
    model, inputs = make()
    for role, arrays in (("input", inputs), ("output", oracle(model, *inputs))):
        for index, array in enumerate(arrays):
            np.save(f"{stem}.{role}{index}.npy", array)
    onnx.save(model, scratch / "model.onnx")
    (scratch / "labels.txt").write_text("\n".join(LABELS), "utf-8")
    image = ["--mean=120,110,100", "--std=60,50,40", "--crop=0.875", "--bgr", "--stretch"]
    flags = {
        classifier: [*image, "--label-names", scratch / "labels.txt"],
        calibrated: ["--int8", f"{stem}.input0.npy"],
    }
    command = [converter, scratch / "model.onnx", stem.with_suffix(".dab"), *flags.get(make, [])]
    subprocess.run(command, check=True)


if __name__ == "__main__":
    target = Path(sys.argv[2])
    target.mkdir(exist_ok=True)
    with tempfile.TemporaryDirectory() as temporary:
        for maker in MAKERS:
            add(sys.argv[1], target, maker, Path(temporary))
