"""The larger parts of pages."""
