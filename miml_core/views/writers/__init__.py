"""Writers of blocks as a web page, as text for a terminal, and as LaTeX."""
