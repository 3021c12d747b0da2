"""What a payoff matrix implies for a population: fixation, abundance and dynamics."""
