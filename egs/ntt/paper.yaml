# The systems of the 2009 paper's Tables 1 and 2. Paths are relative to this file, or else to phasevox.
recipe: ntt

systems:
  mfcc_gmm: {features: conf/mfcc12.yaml, model: conf/gmm.yaml}
  mfcc_hmm: {features: conf/mfcc12.yaml, model: conf/hmm.yaml}
  theta_gmm: {features: conf/relative_phase_theta.yaml, model: conf/gmm.yaml}
  phase_gmm: {features: conf/relative_phase.yaml, model: conf/gmm.yaml}

# (1−α)·first + α·second, or (1−β)·first + β·((1−α)·second + α·third). The paper gives no weights.
# `mfcc`, which is `final` without phase and so the paper's MFCC_GMM+MFCC_HMM, is added for you.
fusions:
  mfcc_gmm+theta_gmm: {systems: [mfcc_gmm, theta_gmm], alpha: 0.2}
  mfcc_gmm+phase_gmm: {systems: [mfcc_gmm, phase_gmm], alpha: 0.2}
  mfcc_hmm+phase_gmm: {systems: [mfcc_hmm, phase_gmm], alpha: 0.2}
  mfcc_gmm+mfcc_hmm+theta_gmm: {systems: [mfcc_hmm, mfcc_gmm, theta_gmm], alpha: 0.2, beta: 0.5}
  final: {systems: [mfcc_hmm, mfcc_gmm, phase_gmm], alpha: 0.2, beta: 0.5}

normalisation: {method: cohort, size: 3}
primary: identification_error
