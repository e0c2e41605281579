"""Sounds: decoding them, and making them into bags of moments."""
