# What each phase stream adds to `mfcc`, beside one more magnitude stream of the same size as frequency_wide.
base: egs/nist08/tuned.yaml
systems:
  more_magnitude: {features: more_magnitude.yaml, ubm: conf/tuned/ubm.yaml, model: conf/tuned/eigenchannel_frequency.yaml, per_speaker: 56}
fusions:
  mfcc+more_magnitude: {systems: [lfcc_short, lfcc_root, mfcc_warped, low_band, more_magnitude], weights: [1.3, 1, 0.5, 0.5, 0.8]}
  mfcc+frequency_wide: {systems: [lfcc_short, lfcc_root, mfcc_warped, low_band, frequency_wide], weights: [1.3, 1, 0.5, 0.5, 0.8]}
  mfcc+frequency_narrow: {systems: [lfcc_short, lfcc_root, mfcc_warped, low_band, frequency_narrow], weights: [1.3, 1, 0.5, 0.5, 0.8]}
  mfcc+pulse_phase: {systems: [lfcc_short, lfcc_root, mfcc_warped, low_band, pulse_phase], weights: [1.3, 1, 0.5, 0.5, 0.8]}
  mfcc+harmonic_phase: {systems: [lfcc_short, lfcc_root, mfcc_warped, low_band, harmonic_phase], weights: [1.3, 1, 0.5, 0.5, 0.8]}
