"""What lets a type checker follow a function through a decorator."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any

# The defaults let `FunctionKernel` stand for any. `typing` has them only from Python 3.13, and checkers in all.
if TYPE_CHECKING:
    from typing_extensions import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters", default=...)
    Result = TypeVar("Result", covariant=True, default=Any)
    Written = TypeVar("Written", bound=Callable[..., Any], covariant=True, default=Callable[..., Any])

    class StandIn(Any):  # type: ignore[misc]
        """An argument that stands for another value, as a dataset does for an array. It fits any parameter."""

else:
    from typing import ParamSpec, TypeVar

    Parameters = ParamSpec("Parameters")
    Result = TypeVar("Result", covariant=True)
    Written = TypeVar("Written", covariant=True)
    StandIn = object
