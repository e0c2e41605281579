"""What all the rest stands on: errors, limits, files, caches, progress and parallel work."""
