base: ../mfcc_8k.yaml
window: hamming
window_samples: 256
