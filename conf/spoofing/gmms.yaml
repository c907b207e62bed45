type: two_gmms
components: 64
iterations: 5
max_frames: 300000
transform: {deltas: 1, speech_only: false}
