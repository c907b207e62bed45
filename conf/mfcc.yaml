# Kaldi's default MFCCs at 16 kHz, without dither. docs/configs.md explains every key.
type: mfcc
sample_rate: 16000
grid: {length_ms: 25, shift_ms: 10, snip_edges: true}
vad: {energy_threshold: 5.0, energy_mean_scale: 0.5, frames_context: 0, proportion_threshold: 0.6}
dither: 0
remove_dc_offset: true
preemphasis: 0.97
window: povey
num_mel_bins: 23
low_freq: 20
high_freq: 0
num_ceps: 13
cepstral_lifter: 22
use_energy: true
