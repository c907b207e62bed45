# The shape of a pitch period, from the phases of its harmonics.
type: harmonic_phase
sample_rate: 8000
harmonics: 14
