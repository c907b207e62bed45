# Relative phase of windows centred on a pitch pulse, the same for either polarity of a recording.
base: relative_phase.yaml
pitch_synchronous: true
ignore_polarity: true
