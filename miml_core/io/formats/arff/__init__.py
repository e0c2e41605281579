"""ARFF, relational or flat, and the XML in which Mulan lists its labels."""
