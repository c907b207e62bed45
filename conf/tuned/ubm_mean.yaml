base: ubm.yaml
transform: {normalise: mean, normalise_frames: 0}
