"""Folders of photos with their labels."""
