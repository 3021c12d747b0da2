"""axelrod and its two actions. `core/axelrod_import.py` makes the import fast."""

import axelrod

from ..core.axelrod_import import memoize_source_lines

C = axelrod.Action.C
D = axelrod.Action.D
__all__ = ["C", "D", "axelrod", "memoize_source_lines"]
