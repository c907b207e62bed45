"""The experiment of a recipe that tells genuine speech from spoofed."""
