"""Pictures: decoding them, their regions, and their bag generators."""
