# The 2012 paper's best mel-frequency delta-phase, with a logarithm after the filter bank.
type: mfdp
sample_rate: 8000
window: rectangular
window_samples: 1024
preemphasis: 0.97
num_mel_bins: 23
log: true
num_ceps: 13
