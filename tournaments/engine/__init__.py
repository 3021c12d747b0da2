"""Mean payoffs of pairs: solved where possible, otherwise sampled with valid intervals."""
