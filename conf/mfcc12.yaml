# The 2009 paper's 12 MFCCs: those of mfcc.yaml, without the energy in c0.
base: mfcc.yaml
keep_c0: false
