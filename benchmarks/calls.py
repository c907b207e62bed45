"""Print the CPU seconds of each Python call on two files, in a process whose BLAS has the threads that it likes."""

import json
import sys
import time
from collections.abc import Callable

import phasevox as pv

REPEATS = 30

model, (enrolment, test) = pv.Model(), map(pv.read_audio, sys.argv[1:])
calls: dict[str, Callable[[], object]] = {
    "`Model.compare` on two files of 10 s": lambda: model.compare(enrolment, test),
    "`find_speech` on one": lambda: pv.find_speech(*test),
    "`extract` of its instantaneous frequency": lambda: pv.extract(pv.InstantaneousFrequency(), *test),
}
seconds = {}
for name, call in calls.items():
    call()
    start = time.process_time()
    for _ in range(REPEATS):
        call()
    seconds[name] = (time.process_time() - start) / REPEATS
print(json.dumps(seconds))
