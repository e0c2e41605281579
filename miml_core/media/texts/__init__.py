"""Texts: their words and passages, and their bag generators."""
