"""The command `invasion`, which `command.py` declares."""
