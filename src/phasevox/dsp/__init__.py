"""Signals and their frames, which features and speech detectors both read."""
