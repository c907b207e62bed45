# The shape of a glottal pulse.
type: pulse_phase
sample_rate: 8000
window_ms: 10
bins: 16
spacing_hz: 125
