"""A file or a folder for each format that is read. `registry.py` lists them."""
