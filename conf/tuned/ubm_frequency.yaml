base: ubm_small.yaml
transform: {normalise: none}
