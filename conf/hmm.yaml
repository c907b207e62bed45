# Left-to-right HMMs of syllables, phones or letters, adapted to each speaker by MAP.
type: hmm
states: 4
components: 16
min_frames_per_component: 50
max_frames: 300000
relevance: 3
# shared: decode once, speaker-independently, and rescore that path. exact: decode for every speaker.
decoding: shared
transform: {deltas: 1, normalise: none, speech_only: false}
