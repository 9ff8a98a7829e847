class ModelError(ValueError):
    """The .dab file is damaged, over a limit, or from a later release."""


class ConversionError(ValueError):
    """The converter refused the model or an option."""


class ConversionWarning(UserWarning):
    """The model converted, but will be slow, or will not answer as its ONNX file does."""


def from_status(code: int, message: str) -> Exception:
    """The native module calls this with a StatusCode."""
    if message == "out of memory":
        return MemoryError(message)
    if message.startswith("cannot start a thread"):
        return RuntimeError(message)
    return {1: ValueError, 4: OSError}.get(code, ModelError)(message)
