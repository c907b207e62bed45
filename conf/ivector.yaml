# I-vectors with LDA and PLDA. A small corpus caps the ranks.
type: ivector
rank: 200
lda_rank: 150
iterations: 5
cohort_size: 600
