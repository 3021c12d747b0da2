"""Sweeping and fitting the parameters of EWAN on networks."""
