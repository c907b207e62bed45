# The strongest phase stream has the Gaussians to spare some more.
base: eigenchannel_phase.yaml
channel_rank: 130
