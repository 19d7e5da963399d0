"""What libraries ask in order to choose between interfaces."""

from ..primitives import embedder_value, implements


@implements("numpy.__version__")
@property
def numpy_version() -> str:
    return embedder_value("numpy.__version__")
