"""One module for each kind of corpus."""

from phasevox.corpora.readers import an4, folder, kaldi, librispeech, manifest, ntt, simulated
from phasevox.corpora.readers.sre import reader as sre

# The register of corpora: a name here is a valid --corpus, for any recipe that can reach its local/prepare_<name>.py.
READERS = {
    "simulated": simulated.READER,
    "an4": an4.READER,
    "librispeech": librispeech.READER,
    "folder": folder.READER,
    "manifest": manifest.READER,
    "kaldi": kaldi.READER,
    "ntt": ntt.READER,
    "sre": sre.READER,
}
