# The bands and coefficients of frequency_wide, but of magnitude.
base: conf/tuned/lfcc_root_8k.yaml
root: 0
window_samples: 200
num_mel_bins: 28
