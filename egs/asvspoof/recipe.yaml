# What the library needs to know of this recipe. The other YAML files here are its setups.
name: asvspoof
protocol: spoofing
sample_rate: 16000
default_corpus: simulated
trains_on_frames: false
splits_genders: false
enrolled_are_cohort: false
tables: []
illustrations: []
