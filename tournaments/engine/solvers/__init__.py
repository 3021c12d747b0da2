"""Exact outcome shares of pairs. `choosing.py` says which solver takes which pair."""
