"""What runs any step: command lines, configs, provenance, and jobs here or on a cluster."""
