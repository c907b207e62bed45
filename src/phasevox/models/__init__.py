"""Statistical models of feature frames: arrays in, arrays out."""
