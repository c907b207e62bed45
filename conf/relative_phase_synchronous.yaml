# Relative phase of windows centred on a pitch pulse, the same for either polarity of a recording.
base: relative_phase.yaml
pitch_synchronous: true
ignore_polarity: true
vad: {energy_threshold: -5, energy_mean_scale: 1, least_energy: 9}  # the same frames at any recording level
