"""A whole recogniser in memory: audio, features, models, and normalised, fused scores."""
