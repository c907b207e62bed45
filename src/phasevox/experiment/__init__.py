"""A setup on a corpus in a work directory, and the steps that concern it as a whole."""
