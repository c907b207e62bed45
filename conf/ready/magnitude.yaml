base: ../eigenchannel.yaml
channel_rank: 140
bits: 4
cohort_size: 300
cohort_bits: 2
