# The MFCCs and VAD of Kaldi's sre08 recipe, without dither.
type: mfcc
sample_rate: 8000
grid: {length_ms: 20}
vad: {energy_threshold: 5.5}
high_freq: 3700
num_ceps: 20
