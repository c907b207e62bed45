"""What a run.sh asks of the library: its options, its setup, and the lists and paths of its experiment."""
