# Every configuration of the 2012 paper's Tables 1 and 2. It adds to the `paper` setup, so in the same
# work directory it reuses that setup's features and models.
base: paper.yaml

systems:
  mfdp_256: {features: conf/tables/mfdp_256.yaml, ubm: conf/ubm.yaml, model: conf/jfa.yaml}
  mfdp_512: {features: conf/tables/mfdp_512.yaml, ubm: conf/ubm.yaml, model: conf/jfa.yaml}
  mfdp_512_warped: {features: conf/tables/mfdp_512.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}
  mfdp_512_hamming_warped: {features: conf/tables/mfdp_512_hamming.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}
  mfcc_256_hamming: {features: conf/tables/mfcc_256_hamming.yaml, ubm: conf/ubm.yaml, model: conf/jfa.yaml}
  mfcc_256_hamming_warped: {features: conf/tables/mfcc_256_hamming.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}
  mfcc_512_hamming_warped: {features: conf/tables/mfcc_512_hamming.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}
  mfcc_1024_hamming_warped: {features: conf/tables/mfcc_1024_hamming.yaml, ubm: conf/ubm_warped.yaml, model: conf/jfa.yaml}

tables:
  Table 1(a). MFDP, frame length 512, rectangular window:
    feature warping: mfdp_512_warped
    no feature warping: mfdp_512
  Table 1(b). MFDP, frame length 512, feature warping:
    rectangular window: mfdp_512_warped
    Hamming window: mfdp_512_hamming_warped
  Table 1(c). MFDP, rectangular window, no feature warping:
    frame length 256: mfdp_256
    frame length 512: mfdp_512
    frame length 1024: mfdp_jfa
  Table 2(a). MFCC, frame length 256, Hamming window:
    feature warping: mfcc_256_hamming_warped
    no feature warping: mfcc_256_hamming
  Table 2(b). MFCC, frame length 256, feature warping:
    rectangular window: mfcc_jfa
    Hamming window: mfcc_256_hamming_warped
  Table 2(c). MFCC, Hamming window, feature warping:
    frame length 256: mfcc_256_hamming_warped
    frame length 512: mfcc_512_hamming_warped
    frame length 1024: mfcc_1024_hamming_warped
