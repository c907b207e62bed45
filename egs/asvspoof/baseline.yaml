# The LFCC-GMM baseline of ASVspoof 2019 (Todisco et al.). It has no phase, so `mfcc` and `final` are the same.
recipe: asvspoof
needs_phase: false
folds: 2

systems:
  baseline: {features: conf/spoofing/lfcc20.yaml, model: conf/spoofing/baseline_gmms.yaml}
  speech_frames: {features: conf/spoofing/lfcc20.yaml, model: conf/spoofing/baseline_gmms_speech.yaml}

fusions:
  final: {systems: [baseline]}
