"""From a corpus as it lies on disk to data directories and trials."""
