base: ../lfcc.yaml
vad: network
frequency_scale: mel
num_mel_bins: 32
num_ceps: 24
