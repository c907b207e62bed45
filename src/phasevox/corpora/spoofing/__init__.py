"""Corpora of genuine and spoofed speech."""
