# The first few harmonics: the pitch, and the slope of the glottal source.
base: ../lfcc.yaml
vad: network
sample_rate: 8000
window_samples: 256
high_freq: 600
num_mel_bins: 12
num_ceps: 10
use_energy: false
