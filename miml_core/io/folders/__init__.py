"""Folders of photos or documents, with their labels."""
