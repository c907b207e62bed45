base: baseline_gmms.yaml
transform: {speech_only: true}
