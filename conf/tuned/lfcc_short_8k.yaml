# A 10 ms window, too short to resolve the harmonics of the pitch.
base: ../lfcc.yaml
vad: network
sample_rate: 8000
window_samples: 80
num_mel_bins: 16
num_ceps: 13
