base: gmms.yaml
transform: {speech_only: true}
