# The LFCCs of ASVspoof 2019's baseline: 20 filters from 30 Hz up, on 20 ms.
type: mfcc
frequency_scale: linear
window: hamming
grid: {length_ms: 20}
preemphasis: 0
remove_dc_offset: false
low_freq: 30
num_mel_bins: 20
num_ceps: 20
cepstral_lifter: 0
use_energy: false
vad: network
