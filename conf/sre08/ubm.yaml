# A UBM that reads features as Kaldi's sre08 recipe does.
base: ../ubm.yaml
transform: {deltas: 2, delta_window: 3, normalise: mean, normalise_frames: 300, normalise_first: true}
