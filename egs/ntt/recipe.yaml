# What the library needs to know of this recipe. The other YAML files here are its setups.
name: ntt
protocol: identification
sample_rate: 16000
default_corpus: simulated
trains_on_frames: true
splits_genders: false
enrolled_are_cohort: true
tables: [by_condition, best_weights]
illustrations: [relative_phase]
