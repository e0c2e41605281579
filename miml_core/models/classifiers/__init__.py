"""The algorithms that label bags, one in each file."""
