# One diagonal GMM for each speaker, as in the 2009 paper (which also tried 32 components).
type: gmm
components: 64
iterations: 20
iterations_per_split: 8
# A high floor, because 20 s of speech leaves each component only some 25 frames.
variance_floor: 0.3
transform: {deltas: 0, normalise: none}
