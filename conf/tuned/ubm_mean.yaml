base: ubm.yaml
transform: {normalise: mean}
