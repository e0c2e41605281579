"""Classifiers that are built around other classifiers."""
