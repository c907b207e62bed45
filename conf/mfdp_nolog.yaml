# MFDP as the paper describes it, with no logarithm.
base: mfdp.yaml
log: false
