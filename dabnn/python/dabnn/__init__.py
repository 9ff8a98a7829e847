"""Converts and runs binary neural networks."""

from . import _native
from ._convert import LayerReport, Report, convert
from ._errors import ConversionError, ConversionWarning, ModelError
from ._info import LayerInfo, Preprocessing, TensorInfo
from ._session import Session

__all__ = [
    "ConversionError",
    "ConversionWarning",
    "LayerInfo",
    "LayerReport",
    "ModelError",
    "Preprocessing",
    "Report",
    "Session",
    "TensorInfo",
    "convert",
]
__version__: str = _native.version()
