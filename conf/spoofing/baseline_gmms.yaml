type: two_gmms
components: 512
iterations: 10
transform: {deltas: 2, delta_window: 1, speech_only: false}
