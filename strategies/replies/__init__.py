"""The best reply to a resident: the most that any strategy can earn against it, and a strategy that earns it."""
