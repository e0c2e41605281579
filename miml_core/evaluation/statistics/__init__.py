"""Whether differences between algorithms are more than chance."""
