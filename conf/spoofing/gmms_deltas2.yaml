base: gmms.yaml
transform: {deltas: 2}
