# Bands that resolve the harmonics of the pitch.
base: frequency_wide_8k.yaml
width_hz: 90
bands: 48
steps: 5
window_ms: 30
num_ceps: 28
