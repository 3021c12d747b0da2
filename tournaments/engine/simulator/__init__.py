"""Compiled play of many matches side by side. `blocks.py` holds the loop."""
