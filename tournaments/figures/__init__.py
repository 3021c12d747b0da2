"""The figures of the commands that play."""
