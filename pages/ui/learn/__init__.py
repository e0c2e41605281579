"""The Learn page's panels and charts."""
