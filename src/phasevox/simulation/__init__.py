"""Source-filter voices, so that the recipes run with no corpus. Arrays out, no files."""
