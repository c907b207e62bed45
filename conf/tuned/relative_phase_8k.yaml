base: relative_phase_16k.yaml
sample_rate: 8000
dft_samples: 128
window_samples: 100
