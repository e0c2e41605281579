"""The Metric page's panels and charts."""
