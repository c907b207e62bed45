type: mfdp
window_samples: 1024
num_mel_bins: 40
num_ceps: 24
vad: network
