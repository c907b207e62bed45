base: ../lfcc.yaml
vad: network
sample_rate: 8000
frequency_scale: mel
window_samples: 160
num_mel_bins: 26
num_ceps: 20
