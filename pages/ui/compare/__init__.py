"""The Compare page's panels and charts."""
