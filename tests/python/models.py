"""Small models written as text or as one node."""

import numpy as np
import onnx
from onnx import helper, numpy_helper


def normal(*shape, seed=0):
    return np.random.default_rng(seed).standard_normal(shape, dtype=np.float32)


def signs(*shape, seed=0):
    return np.sign(normal(*shape, seed=seed))


def parse(text, opset=17, **constants):
    """Takes a graph in ONNX's text syntax, without its name."""
    imports = f'"" : {opset}, "qonnx.custom_op.general" : 1'
    model = onnx.parser.parse_model(f"<ir_version: 8, opset_import: [{imports}]> test {text}")
    for name, value in constants.items():
        array = np.asarray(value, np.float32 if isinstance(value, float) else None)
        model.graph.initializer.append(numpy_helper.from_array(array, name))
    return model


def one_node(kind, inputs, constants, opset=17, outputs=1, **attributes):
    """`inputs` are fed at run time, and `constants` follow them. None leaves an input out."""
    fed = [
        helper.make_tensor_value_info(f"x{i}", helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for i, x in enumerate(inputs)
    ]
    names = ["" if c is None else f"c{i}" for i, c in enumerate(constants)]
    stored = [
        numpy_helper.from_array(np.asarray(c), n)
        for c, n in zip(constants, names, strict=True)
        if n
    ]
    results = [f"y{i}" for i in range(outputs)]
    node = helper.make_node(kind, [x.name for x in fed] + names, results, "node", **attributes)
    ends = [helper.make_empty_tensor_value_info(name) for name in results]
    graph = helper.make_graph([node], "test", fed, ends, stored)
    return helper.make_model(graph, opset_imports=[helper.make_opsetid("", opset)], ir_version=10)
