"""Sets and tables, written out again."""
