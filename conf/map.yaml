# GMM-UBM: each speaker is the UBM with its means adapted by MAP.
type: map
relevance: 8
top_gaussians: 5
