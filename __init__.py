"""Whether a learning strategy survives evolution in the noisy iterated prisoner's dilemma."""

import lazy_loader

from .core.axelrod_import import install_import_hook as _install_import_hook

__version__ = "0.2.0"
__getattr__, __dir__, __all__ = lazy_loader.attach_stub(__name__, __file__)

_install_import_hook()
