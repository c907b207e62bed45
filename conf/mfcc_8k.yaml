# The 2012 paper's best MFCCs. Its feature warping is in ubm_warped.yaml.
type: mfcc
sample_rate: 8000
window: rectangular
window_samples: 256
preemphasis: 0.97
num_mel_bins: 23
num_ceps: 13
