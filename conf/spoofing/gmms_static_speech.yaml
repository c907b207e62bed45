base: gmms_static.yaml
transform: {speech_only: true}
