base: ../lfcc.yaml
vad: network
sample_rate: 8000
window_samples: 160
num_mel_bins: 24
num_ceps: 18
root: 0.1
