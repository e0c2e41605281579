"""The Data page's panels and charts."""
