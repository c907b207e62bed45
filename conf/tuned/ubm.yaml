# Smoothed, and no larger than the background can fill. It keeps the channel, but not the recording level.
type: ubm
components: 512
iterations: 6
min_frames_per_component: 50
temperature: 2
transform: {deltas: 1, normalise: level, normalise_frames: 0}
