"""Trains a small binary CNN on Fashion-MNIST, and exports it with some test images.

Needs PyTorch, onnx and Debian's dataset-fashion-mnist. README.md beside this file has the steps.
"""

import argparse
import gzip
from pathlib import Path

import numpy as np
import torch
from torch import Tensor, nn
from torch.nn import functional

BATCH = 128
KEPT_IMAGES = 300


def binarize(x: Tensor) -> Tensor:
    """Gives +1 or -1, and passes the gradient straight through where |x| <= 1."""
    clipped = x.clamp(-1, 1)
    return (torch.where(x >= 0, 1.0, -1.0) - clipped).detach() + clipped


class BinaryConv(nn.Conv2d):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, kernel_size=3, padding=1, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.conv2d(binarize(x), binarize(self.weight), padding=1)


class BinaryDense(nn.Linear):
    def __init__(self, inputs: int, outputs: int) -> None:
        super().__init__(inputs, outputs, bias=False)

    def forward(self, x: Tensor) -> Tensor:
        return functional.linear(binarize(x), binarize(self.weight))


class Network(nn.Module):
    """Takes grey levels from 0 to 255. As is usual, the first and last layers stay float."""

    def __init__(self) -> None:
        super().__init__()
        self.stem = nn.Sequential(
            nn.Conv2d(1, 32, 3, padding=1, bias=False), nn.MaxPool2d(2), nn.BatchNorm2d(32)
        )
        self.block1 = nn.Sequential(BinaryConv(32, 64), nn.BatchNorm2d(64))
        self.block2 = nn.Sequential(BinaryConv(64, 64), nn.MaxPool2d(2), nn.BatchNorm2d(64))
        self.block3 = nn.Sequential(BinaryConv(64, 128), nn.MaxPool2d(2), nn.BatchNorm2d(128))
        self.hidden = nn.Sequential(nn.Flatten(), BinaryDense(128 * 3 * 3, 64), nn.BatchNorm1d(64))
        self.classifier = nn.Linear(64, 10)

    def forward(self, image: Tensor) -> Tensor:
        x = self.block3(self.block2(self.block1(self.stem(image / 255))))
        logits: Tensor = self.classifier(functional.relu(self.hidden(x)))
        return logits


def read_split(folder: Path, split: str) -> tuple[Tensor, Tensor]:
    def read(name: str, header_bytes: int) -> Tensor:
        raw = gzip.decompress((folder / f"{split}-{name}-ubyte.gz").read_bytes())
        return torch.from_numpy(np.frombuffer(raw, np.uint8, offset=header_bytes).copy())

    return read("images-idx3", 16).reshape(-1, 1, 28, 28), read("labels-idx1", 8).long()


def accuracy(network: Network, images: Tensor, labels: Tensor) -> float:
    network.eval()
    with torch.no_grad():
        classes = torch.cat([network(part.float()).argmax(1) for part in images.split(500)])
    return float((classes == labels).float().mean())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("/usr/share/datasets/fashion-mnist"))
    parser.add_argument("--out", type=Path, default=Path(__file__).parent)
    parser.add_argument("--epochs", type=int, default=8)
    args = parser.parse_args()

    torch.manual_seed(0)
    images, labels = read_split(args.data, "train")
    test_images, test_labels = read_split(args.data, "t10k")
    network = Network()
    optimizer = torch.optim.Adam(network.parameters())
    steps = args.epochs * -(-len(images) // BATCH)
    schedule = torch.optim.lr_scheduler.OneCycleLR(optimizer, 5e-3, total_steps=steps)
    for epoch in range(args.epochs):
        network.train()
        for batch in torch.randperm(len(images)).split(BATCH):
            optimizer.zero_grad()
            functional.cross_entropy(network(images[batch].float()), labels[batch]).backward()
            optimizer.step()
            schedule.step()
        top1 = accuracy(network, test_images, test_labels)
        print(f"epoch {epoch + 1}: top-1 {top1:.2%}", flush=True)

    torch.onnx.export(
        network,
        (test_images[:1].float(),),
        args.out / "model.onnx",
        input_names=["image"],
        output_names=["logits"],
        dynamic_axes={"image": {0: "batch"}, "logits": {0: "batch"}},
        dynamo=False,
    )
    np.save(args.out / "images.npy", test_images[:KEPT_IMAGES].numpy())
    np.save(args.out / "labels.npy", test_labels[:KEPT_IMAGES].numpy().astype(np.uint8))


if __name__ == "__main__":
    main()
