base: egs/nist08/ready.yaml
recipe: ntt
primary: identification_error
