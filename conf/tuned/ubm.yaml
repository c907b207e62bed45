# Smoothed, and no larger than the background can fill. It reads features as they are, channel and all.
type: ubm
components: 512
iterations: 6
min_frames_per_component: 50
temperature: 2
transform: {deltas: 1, normalise: none}
