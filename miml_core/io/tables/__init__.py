"""CSV and Excel tables with a row an instance."""
