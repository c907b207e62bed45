base: ../lfcc.yaml
vad: network
num_mel_bins: 36
num_ceps: 26
root: 0.1
