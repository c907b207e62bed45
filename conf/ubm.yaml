# A universal background model over static features and their deltas.
type: ubm
components: 512
sampled_iterations: 7
iterations: 3
variance_floor: 0.01
max_frames: 500000
transform: {deltas: 1, normalise: none}
