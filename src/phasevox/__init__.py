"""Speaker recognition from the phase of speech as well as its magnitude."""
