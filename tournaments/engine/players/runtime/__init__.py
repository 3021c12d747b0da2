"""Python's values and their operations, for compiled Players. Importing it fills the registers of `operations`."""

from . import arithmetic, collector, comparing, containers, dicts, generators, histories, sequences, texts  # noqa: F401
