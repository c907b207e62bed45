base: ../harmonic_phase.yaml
vad: network
