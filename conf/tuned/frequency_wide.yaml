base: ../instantaneous_frequency.yaml
vad: network
