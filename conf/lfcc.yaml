# Linear-frequency cepstra, which give the upper formants as many filters as the lower.
type: mfcc
sample_rate: 16000
frequency_scale: linear
window: hamming
window_samples: 320
low_freq: 0
num_mel_bins: 48
num_ceps: 30
vad: {energy_threshold: -5, energy_mean_scale: 1, least_energy: 9}  # the same frames at any recording level
