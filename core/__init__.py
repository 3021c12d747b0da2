"""What every command shares: checked input, split work, saved results and the style of figures."""
