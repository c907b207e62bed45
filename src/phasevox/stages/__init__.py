"""The body of each script in steps/ that works on the directories it is given."""
