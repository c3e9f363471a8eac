"""Feynman diagrams of wide neural networks.

>>> import wickery as wk
>>> [diagram.multiplicity for diagram in wk.expand("<sum[i](z[i,a]^2)^3>").diagrams]
[1, 6, 8]
"""

from importlib import import_module
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from wickery.api import check as check
    from wickery.api import expand as expand
    from wickery.api import recursion as recursion
    from wickery.diagram import Diagram as Diagram
    from wickery.errors import WickeryError as WickeryError
    from wickery.expansion import Expansion as Expansion
    from wickery.learning.model import kernels_of as kernels_of
    from wickery.learning.predict import predict as predict
    from wickery.learning.projectors import projectors as projectors
    from wickery.learning.update import update as update
    from wickery.numeric.comparison import compare as compare
    from wickery.numeric.critical import critical as critical
    from wickery.numeric.critical_nearby import nearby_recursions as nearby_recursions
    from wickery.numeric.critical_nearby import two_inputs as two_inputs
    from wickery.numeric.evaluate import evaluate as evaluate
    from wickery.numeric.evaluate import ntk_contributions as ntk_contributions
    from wickery.numeric.evaluate import tensors as tensors
    from wickery.numeric.network import Network as Network
    from wickery.numeric.simulate import simulate as simulate
    from wickery.render import Style as Style

# Each name is imported when it is first used, so that a small question loads neither NumPy nor matplotlib.
_HOMES = {
    "Diagram": "diagram",
    "Expansion": "expansion",
    "Network": "numeric.network",
    "Style": "render",
    "WickeryError": "errors",
    "check": "api",
    "compare": "numeric.comparison",
    "critical": "numeric.critical",
    "evaluate": "numeric.evaluate",
    "expand": "api",
    "kernels_of": "learning.model",
    "nearby_recursions": "numeric.critical_nearby",
    "ntk_contributions": "numeric.evaluate",
    "predict": "learning.predict",
    "projectors": "learning.projectors",
    "recursion": "api",
    "simulate": "numeric.simulate",
    "tensors": "numeric.evaluate",
    "two_inputs": "numeric.critical_nearby",
    "update": "learning.update",
}
__all__ = list(_HOMES)


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module 'wickery' has no attribute {name!r}")
    return getattr(import_module(f"wickery.{_HOMES[name]}"), name)


def __dir__() -> list[str]:
    return __all__
