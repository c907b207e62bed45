# Ridge regression on the supervectors of a UBM.
type: linear
ridge: 3
relevance: 16
