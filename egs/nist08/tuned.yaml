# The best that we could build for telephone-band speech: streams whose errors differ, each with eigenchannels.
recipe: nist08

systems:
  lfcc_root: {features: conf/tuned/lfcc_root_8k.yaml, ubm: conf/tuned/ubm_scaled.yaml, model: conf/eigenchannel.yaml}
  lfcc_short: {features: conf/tuned/lfcc_short_8k.yaml, ubm: conf/tuned/ubm_mean_deltas2.yaml, model: conf/eigenchannel.yaml}
  mfcc_warped: {features: conf/tuned/mfcc_wide_8k.yaml, ubm: conf/tuned/ubm_warped.yaml, model: conf/eigenchannel.yaml}
  low_band: {features: conf/tuned/low_band_8k.yaml, ubm: conf/tuned/ubm_small.yaml, model: conf/eigenchannel.yaml}
  frequency_wide: {features: conf/tuned/frequency_wide_8k.yaml, ubm: conf/tuned/ubm_frequency_large.yaml, model: conf/tuned/eigenchannel_frequency.yaml, per_speaker: 56}
  frequency_narrow: {features: conf/tuned/frequency_narrow_8k.yaml, ubm: conf/tuned/ubm_frequency.yaml, model: conf/tuned/eigenchannel_phase.yaml, per_speaker: 56}
  pulse_phase: {features: conf/tuned/pulse_phase_8k.yaml, ubm: conf/tuned/ubm_phase.yaml, model: conf/tuned/eigenchannel_phase.yaml, per_speaker: 56}
  harmonic_phase: {features: conf/tuned/harmonic_phase_8k.yaml, ubm: conf/tuned/ubm_phase.yaml, model: conf/tuned/eigenchannel_phase.yaml, per_speaker: 56}

# Development speakers, where the background can spare them, adjust these weights and calibrate the sum.
fusions:
  phase:
    systems: [frequency_wide, frequency_narrow, pulse_phase, harmonic_phase]
    weights: [2, 0.6, 0.4, 0.5]
  final:
    systems: [lfcc_short, lfcc_root, mfcc_warped, low_band,
              frequency_wide, frequency_narrow, pulse_phase, harmonic_phase]
    weights: [1.3, 1, 0.5, 0.5, 0.8, 0.6, 0.35, 0.35]

normalisation: {method: adaptive_s, size: 150}
speakers_to_normalise: 25
augmentation: conf/augmentation.yaml
dev_share: 0.2
compact: true
primary: eer
