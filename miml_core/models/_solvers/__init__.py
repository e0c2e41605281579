"""The numerical routines of the models."""
