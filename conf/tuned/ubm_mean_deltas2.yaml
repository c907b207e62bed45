base: ubm_mean.yaml
transform: {deltas: 2}
