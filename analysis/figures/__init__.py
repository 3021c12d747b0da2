"""The figures of the commands that judge."""
