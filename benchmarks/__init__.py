"""Speed beside the peers, and time and memory at scale. Run benchmarks/run.sh."""
