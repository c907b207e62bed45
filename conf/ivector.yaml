# I-vectors with LDA and PLDA. A small corpus caps the rank.
type: ivector
rank: 200
lda_rank: 150
iterations: 7
posterior_scale: 0.15
cohort_size: 600
