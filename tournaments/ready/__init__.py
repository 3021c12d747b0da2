"""Payoffs that the user supplies, in place of strategies that play."""
