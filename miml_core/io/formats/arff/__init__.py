"""Relational ARFF."""
