# A window long enough to hold a second room's echoes.
base: lfcc70.yaml
window_samples: 1024
num_mel_bins: 120
num_ceps: 30
