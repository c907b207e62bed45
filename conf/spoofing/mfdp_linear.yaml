base: mfdp_long.yaml
window: hamming
window_samples: 512
frequency_scale: linear
num_mel_bins: 30
num_ceps: 20
