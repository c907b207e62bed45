base: ubm_small.yaml
transform: {deltas: 0, normalise: none}
