"""Writes the exports in this folder, each with an input and PyTorch's output for it.

Needs torch, onnx, onnxscript, onnxoptimizer and brevitas. The tests only need the files.
"""

from pathlib import Path

import brevitas.nn as qnn
import numpy as np
import onnx
import torch
from brevitas import export, quant
from torch import nn
from torch.nn import functional

HERE = Path(__file__).parent


class SignFunction(torch.autograd.Function):
    @staticmethod
    def forward(ctx, x):
        return x.sign()

    @staticmethod
    def backward(ctx, gradient):
        return gradient


def soft_sign(x):
    soft = torch.tanh(2 * x)
    return (x.sign() - soft).detach() + soft


class Block(nn.Module):
    """A learnt threshold, a scaled binary convolution, a shortcut and a PReLU."""

    def __init__(self, binarize, pad_value):
        super().__init__()
        self.binarize, self.pad_value = binarize, pad_value
        self.threshold = nn.Parameter(torch.randn(1, 16, 1, 1) / 4)
        self.weight = nn.Parameter(torch.randn(16, 16, 3, 3) / 8)
        self.norm, self.prelu = nn.BatchNorm2d(16), nn.PReLU(16)

    def forward(self, x):
        bits = functional.pad(
            self.binarize(x - self.threshold.expand_as(x)), [1] * 4, value=self.pad_value
        )
        weight = self.weight.abs().mean((1, 2, 3), keepdim=True) * self.binarize(self.weight)
        return self.prelu(self.norm(functional.conv2d(bits, weight)) + x)


class Network(nn.Module):
    def __init__(self):
        super().__init__()
        self.body = nn.Sequential(
            nn.Conv2d(3, 16, 3, padding=1),
            nn.BatchNorm2d(16),
            nn.Hardtanh(),
            Block(SignFunction.apply, 0.0),
            Block(soft_sign, -1.0),
            Block(lambda x: (x > 0).float() * 2 - 1, 1.0),
            nn.Upsample(scale_factor=2, mode="bilinear"),
            nn.AvgPool2d(8),
        )
        self.hidden = nn.Parameter(torch.randn(32, 64))
        self.head = nn.Sequential(nn.LayerNorm(32), nn.GELU(), nn.Linear(32, 10), nn.LogSoftmax(1))

    def forward(self, x):
        low, high = self.body(x).chunk(2, dim=1)
        x = torch.cat([high, low], dim=1).view(x.size(0), -1)
        return self.head(functional.linear(soft_sign(x), self.hidden.sign()))


def brevitas_binary():
    weights = {"weight_quant": quant.SignedBinaryWeightPerTensorConst, "bias": False}
    activations = {"act_quant": quant.SignedBinaryActPerTensorConst}
    return nn.Sequential(
        qnn.QuantIdentity(bit_width=4),
        qnn.QuantConv2d(3, 16, 3, **weights),
        nn.BatchNorm2d(16),
        qnn.QuantIdentity(**activations),
        qnn.QuantConv2d(16, 16, 3, padding=1, **weights),
        nn.BatchNorm2d(16),
        qnn.QuantIdentity(**activations),
        nn.MaxPool2d(2),
        nn.Flatten(),
        qnn.QuantLinear(144, 10, **weights),
    )


def brevitas_int8():
    return nn.Sequential(
        qnn.QuantIdentity(),
        qnn.QuantConv2d(3, 8, 3, weight_scaling_per_output_channel=True),
        qnn.QuantReLU(),
        nn.Flatten(),
        qnn.QuantLinear(288, 10),
    )


def write(name, make, exporter, binary_layers):
    torch.manual_seed(0)
    model, x = make(), torch.randn(4, 3, 8, 8)
    for _ in range(20):  # fills in the statistics
        model(torch.randn(8, 3, 8, 8))
    model.eval()
    path = HERE / f"{name}.onnx"
    exporter(model, x, str(path))
    strip_notes(path)
    np.savez(
        path.with_suffix(".npz"),
        input=x.numpy(),
        output=model(x).detach().numpy(),
        binary_layers=binary_layers,
    )


def strip_notes(path):
    """Exporters record stack traces, which hold the paths of whoever ran them."""
    model = onnx.load(path)
    for item in (
        model,
        model.graph,
        *model.graph.node,
        *model.graph.value_info,
        *model.graph.input,
        *model.graph.output,
        *model.graph.initializer,
    ):
        item.ClearField("metadata_props")
        item.ClearField("doc_string")
    onnx.save(model, path)


def torchscript(model, x, path):
    torch.onnx.export(model, (x,), path, dynamo=False, input_names=["x"], dynamic_axes={"x": [0]})


def dynamo(model, x, path):
    torch.onnx.export(
        model, (x,), path, dynamo=True, external_data=False, dynamic_shapes=[{0: "batch"}]
    )


if __name__ == "__main__":
    write("torchscript", Network, torchscript, 4)
    write("dynamo", Network, dynamo, 4)
    write(
        "brevitas_qonnx",
        brevitas_binary,
        lambda m, x, path: export.export_qonnx(m, x[:1], path, dynamo=False),
        2,
    )
    write(
        "brevitas_qcdq",
        brevitas_int8,
        lambda m, x, path: export.export_onnx_qcdq(m, x[:1], path, dynamo=False),
        0,
    )
