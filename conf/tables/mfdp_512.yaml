base: ../mfdp.yaml
window_samples: 512
