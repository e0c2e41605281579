"""Why these neighbors, why this prediction, and what the metric learned."""
