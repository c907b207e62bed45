# The ready model: nist08's `tuned`, made small enough to ship and quick to load. utils/ready/train.sh trains it.
base: egs/nist08/tuned.yaml

systems:
  lfcc_root: {features: conf/tuned/lfcc_root_8k.yaml, ubm: conf/ready/ubm_scaled.yaml, model: conf/ready/magnitude.yaml}
  lfcc_short: {features: conf/tuned/lfcc_short_8k.yaml, ubm: conf/ready/ubm_deltas2.yaml, model: conf/ready/magnitude.yaml}
  mfcc_warped: {features: conf/tuned/mfcc_wide_8k.yaml, ubm: conf/ready/ubm_warped.yaml, model: conf/ready/magnitude.yaml}
  low_band: {features: conf/tuned/low_band_8k.yaml, ubm: conf/tuned/ubm_small.yaml, model: conf/ready/magnitude.yaml}
  frequency_wide: {features: conf/tuned/frequency_wide_8k.yaml, ubm: conf/tuned/ubm_frequency.yaml, model: conf/ready/phase.yaml, per_speaker: 56}
  frequency_narrow: {features: conf/tuned/frequency_narrow_8k.yaml, ubm: conf/ready/ubm_frequency.yaml, model: conf/ready/phase.yaml, per_speaker: 56}
  pulse_phase: {features: conf/tuned/pulse_phase_8k.yaml, ubm: conf/ready/ubm_phase.yaml, model: conf/ready/phase.yaml, per_speaker: 56}
  harmonic_phase: {features: conf/tuned/harmonic_phase_8k.yaml, ubm: conf/ready/ubm_phase.yaml, model: conf/ready/phase.yaml, per_speaker: 56}

normalisation: {method: adaptive_s, size: 100}
speakers_to_split_genders: 1000
