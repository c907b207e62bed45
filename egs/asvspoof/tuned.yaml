# Magnitude and phase streams, each with a GMM for each class.
recipe: asvspoof

systems:
  lfcc: {features: conf/spoofing/lfcc70.yaml, model: conf/spoofing/gmms_deltas2.yaml}
  lfcc_long: {features: conf/spoofing/lfcc_long.yaml, model: conf/spoofing/gmms.yaml}
  mfdp: {features: conf/spoofing/mfdp_long.yaml, model: conf/spoofing/gmms.yaml}
  mfdp_linear: {features: conf/spoofing/mfdp_linear.yaml, model: conf/spoofing/gmms.yaml}
  pulse_phase: {features: conf/tuned/pulse_phase_8k.yaml, model: conf/spoofing/gmms_static.yaml}
  # The same again without pauses, to show how much of the result is theirs.
  lfcc_speech: {features: conf/spoofing/lfcc70.yaml, model: conf/spoofing/gmms_deltas2_speech.yaml}
  lfcc_long_speech: {features: conf/spoofing/lfcc_long.yaml, model: conf/spoofing/gmms_speech.yaml}
  mfdp_speech: {features: conf/spoofing/mfdp_long.yaml, model: conf/spoofing/gmms_speech.yaml}
  mfdp_linear_speech: {features: conf/spoofing/mfdp_linear.yaml, model: conf/spoofing/gmms_speech.yaml}
  pulse_phase_speech: {features: conf/tuned/pulse_phase_8k.yaml, model: conf/spoofing/gmms_static_speech.yaml}

# Only which systems are fused counts here: their weights are fitted on held-out training speakers.
fusions:
  phase: {systems: [mfdp, mfdp_linear, pulse_phase], weights: [1, 1, 1]}
  speech_frames:
    systems: [lfcc_speech, lfcc_long_speech, mfdp_speech, mfdp_linear_speech, pulse_phase_speech]
    weights: [1, 1, 1, 1, 1]
  final: {systems: [lfcc, lfcc_long, mfdp, mfdp_linear, pulse_phase], weights: [1, 1, 1, 1, 1]}
