"""The published claims, the tests that judge them, and their report."""
