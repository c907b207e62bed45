# What the library needs to know of this recipe. The other YAML files here are its setups.
name: nist08
protocol: verification
sample_rate: 8000
default_corpus: simulated
trains_on_frames: false
splits_genders: true
enrolled_are_cohort: false
tables: [by_system, by_weight]
illustrations: []
