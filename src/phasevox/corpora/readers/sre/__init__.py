"""The layouts of NIST SRE and Switchboard II."""
