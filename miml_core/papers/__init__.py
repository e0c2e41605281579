"""The two papers: what they published, and the same experiments run here."""
