"""The definitions of axelrod that need torch. `axelrod_import` makes axelrod import them lazily from here."""

import axelrod  # noqa: F401  (its import defers the statements)

from .axelrod_import import execute_deferred_statements

globals().update(execute_deferred_statements())
