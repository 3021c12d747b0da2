"""Python's and its libraries' functions in plain Python, which the translator inlines as it does a Player's own.

None of this is ever run as Python. It calls the runtime's operations without their first argument, the home.
"""

from . import basics, chance, methods, numeric, players, syntax  # noqa: F401  (they fill the registers)
