"""The layouts of NIST SRE and Switchboard II, for egs/nist08/local/prepare_sre.py."""
