"""Folders in which each file or subfolder is a bag: photos, tiles, documents or features."""
