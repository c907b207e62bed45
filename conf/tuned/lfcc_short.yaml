base: ../lfcc.yaml
vad: network
window_samples: 160
num_mel_bins: 28
num_ceps: 22
