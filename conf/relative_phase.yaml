# The 2009 paper's relative phase, as 12 cosines and 12 sines.
type: relative_phase
sample_rate: 16000
representation: cos_sin
base_hz: 1000
dft_samples: 256
first_bin: 1
last_bin: 12
window: hamming
window_samples: 200
preemphasis: 0.97
pitch_synchronous: false
