# Copies of two in five background recordings, through a random filter and in noise.
type: augmentation
copies: 0.4
ripple_db: 3
reverberation_seconds: 0
snr_db: [15, 40]
speeds: []
