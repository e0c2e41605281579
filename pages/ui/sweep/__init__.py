"""The Sweep page's panels and charts."""
