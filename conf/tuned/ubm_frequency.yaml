base: ubm_small.yaml
max_frames: 250000
transform: {normalise: none}
