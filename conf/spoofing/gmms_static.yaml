base: gmms.yaml
transform: {deltas: 0}
