"""What all figures share. A figure is a function of a canvas, tables and axes, and knows no result."""
