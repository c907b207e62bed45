# The same after feature warping, over 3 s of speech.
base: ubm.yaml
transform: {normalise: warp, normalise_frames: 300}
