"""What turns array code into steps on files: configs, jobs and provenance, and each step's body."""
