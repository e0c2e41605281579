"""The Neighbors page's panels and charts."""
