base: frequency_wide.yaml
sample_rate: 8000
bands: 28
num_ceps: 18
