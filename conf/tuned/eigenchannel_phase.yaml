# More directions, from more recordings, would take the voice out of a phase stream along with the channel.
base: ../eigenchannel.yaml
channel_rank: 80
iterations: 2
recordings_a_speaker: 56
