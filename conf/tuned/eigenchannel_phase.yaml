# More directions would take the voice out of a phase stream along with the channel.
base: ../eigenchannel.yaml
channel_rank: 80
iterations: 2
