"""Pictures: their bag generators, and drawing the regions that those find."""
