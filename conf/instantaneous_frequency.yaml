# Instantaneous-frequency cepstra. Bands this wide follow the formants; narrow ones follow single harmonics.
type: instantaneous_frequency
sample_rate: 16000
width_hz: 250
bands: 52
steps: 16
num_ceps: 28
