"""Games, strategies as data, their specs, and their axelrod Players."""

import lazy_loader

from . import learners, machines, reinforcement  # noqa: F401  (they fill the register)

__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)
