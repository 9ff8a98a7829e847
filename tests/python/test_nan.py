"""What docs/safety.md promises about NaN, through the programs."""

import numpy as np
import pytest

from models import normal, one_node


@pytest.mark.parametrize("sides", [(6,), (2, 3), (1, 1), (2, 1, 3)])
def test_nan_never_wins_a_global_max_pool(product, sides):
    x = normal(2, 3, np.prod(sides))
    x[0, 0, 0] = x[0, 1, -1] = x[1, 2] = np.nan
    expected = np.where(np.isnan(x), -np.inf, x).max(axis=2).reshape(2, 3, *[1] * len(sides))
    x = x.reshape(2, 3, *sides)
    product.convert(one_node("GlobalMaxPool", [x], []))
    np.testing.assert_array_equal(product.run(x)[0], expected, strict=True)
