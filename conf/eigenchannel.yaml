# MAP supervectors with their within-speaker directions turned down, scored by the cosine.
type: eigenchannel
channel_rank: 200
iterations: 3
relevance: 1.5
cohort_size: 400
