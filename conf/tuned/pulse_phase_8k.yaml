base: ../pulse_phase.yaml
vad: network
