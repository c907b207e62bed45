base: ubm_frequency.yaml
transform: {deltas: 0}
