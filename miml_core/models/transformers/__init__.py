"""The steps that turn bags into other bags."""
