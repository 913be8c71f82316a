"""Runs a command under caps, and saves what it used:  capped.py MEBIBYTES SECONDS REPORT COMMAND...

A child's peak memory starts from its parent's, so the tests' large process cannot be that parent.
"""

import os
import resource
import sys

mebibytes, seconds, report, *command = sys.argv[1:]
resource.setrlimit(resource.RLIMIT_DATA, (int(mebibytes) << 20,) * 2)
resource.setrlimit(resource.RLIMIT_CPU, (int(seconds),) * 2)
_, status, usage = os.wait4(os.posix_spawn(command[0], command, os.environ), 0)
with open(report, "w") as file:
    print(usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 1024, file=file)
sys.exit(os.waitstatus_to_exitcode(status))
