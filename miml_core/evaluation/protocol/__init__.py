"""How a set is split into training and test bags."""
