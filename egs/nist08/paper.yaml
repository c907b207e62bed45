# The 2012 paper's best MFCC and MFDP systems, fused. Paths are relative to this file, or else to phasevox.
recipe: nist08

systems:
  mfcc_jfa: {features: conf/mfcc_8k.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}
  mfdp_jfa: {features: conf/mfdp.yaml, ubm: conf/ubm.yaml, model: conf/jfa.yaml}
  mfdp_nolog_jfa: {features: conf/mfdp_nolog.yaml, ubm: conf/ubm.yaml, model: conf/jfa.yaml}

# (1−α)·first + α·second, so α is the weight of MFCC, as in the paper. `mfcc` is added for you.
fusions:
  final: {systems: [mfdp_jfa, mfcc_jfa], alpha: 0.7}
  # The paper to the letter: it mentions no logarithm in MFDP, and no score normalisation.
  literal_mfcc: {systems: [mfcc_jfa], normalisation: {method: none}}
  literal_mfdp: {systems: [mfdp_nolog_jfa], normalisation: {method: none}}
  literal: {systems: [mfdp_nolog_jfa, mfcc_jfa], alpha: 0.5, normalisation: {method: none}}

normalisation: {method: adaptive_s, size: 200}
primary: eer
speakers_to_split_genders: 200
