"""The Papers page's panels and charts."""
