"""Simulated populations that play by a payoff matrix."""
