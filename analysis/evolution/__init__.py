"""Open-ended evolution: mutants from continuous spaces of strategies."""
