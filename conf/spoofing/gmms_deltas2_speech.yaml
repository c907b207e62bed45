base: gmms_deltas2.yaml
transform: {speech_only: true}
