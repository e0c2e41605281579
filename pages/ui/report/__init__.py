"""A view as a web page that needs no server, and the visitor's study of such views."""
