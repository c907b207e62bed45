base: low_band_8k.yaml
sample_rate: 16000
window_samples: 512
