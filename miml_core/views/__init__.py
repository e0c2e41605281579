"""Views: a request and its results become blocks, which a page, a file or a terminal shows."""
