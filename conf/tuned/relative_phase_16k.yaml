base: ../relative_phase_synchronous.yaml
vad: network
