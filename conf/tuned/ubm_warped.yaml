base: ubm.yaml
transform: {normalise: warp, normalise_frames: 300}
