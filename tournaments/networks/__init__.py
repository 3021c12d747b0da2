"""EWAN agents on a graph."""
