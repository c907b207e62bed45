base: magnitude.yaml
channel_rank: 70
iterations: 2
