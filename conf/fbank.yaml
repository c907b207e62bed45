# What WeSpeaker's and 3D-Speaker's encoders read. WeSpeaker's were trained with `window: hamming`.
type: fbank
sample_rate: 16000
num_mel_bins: 80
vad: network
