# For a corpus that is too small to train on: the ready model's background models.
base: conf/ready/setup.yaml
borrows: true
augmentation: null
