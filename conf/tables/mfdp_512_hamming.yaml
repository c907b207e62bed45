base: ../mfdp.yaml
window: hamming
window_samples: 512
