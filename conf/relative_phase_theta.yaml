# Relative phase as 12 angles, the 2009 paper's "original" form.
base: relative_phase.yaml
representation: theta
