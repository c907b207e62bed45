# Modified group delay cepstra. With gamma below 1 they hold magnitude too; docs/methods.md explains.
type: group_delay
sample_rate: 16000
frequency_scale: linear
window_samples: 320
num_mel_bins: 48
num_ceps: 30
alpha: 0.2
gamma: 0.9
smoothing_ceps: 20
