# A copy of each background recording, in a condition of its own. A fraction is the chance of that effect.
type: augmentation
copies: 1
ripple_db: 4
room: 0.45
reverberation_seconds: 0.9
snr_db: [5, 40]
denoising: 0.15
compression: 0.2
telephone: 0.25
codec: 0.3
speeds: []

# The development trials are also tried in each of these, with target and impostor in the same one.
shared:
  telephone: {telephone: 1, codec: 1, snr_db: [30, 30]}
  noise: {snr_db: [10, 10]}
  room: {reverberation_seconds: 0.9, snr_db: [30, 30]}
  processed: {denoising: 1, compression: 1, codec: 1, snr_db: [20, 20]}
