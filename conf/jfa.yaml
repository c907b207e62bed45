# Joint factor analysis at the 2012 paper's size. A small corpus caps the ranks.
type: jfa
speaker_rank: 400
channel_rank: 100
iterations: 5
residual_iterations: 2
relevance: 4
residual_prior_speakers: 30
cohort_size: 600
