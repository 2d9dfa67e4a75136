"""`python -m gpuvet`, for an environment whose commands are not on PATH."""

import os
import signal
import subprocess
import sys

from ._library import installed_probe

executable = installed_probe()
if not executable:
    sys.exit("gpuvet: the executable is missing from this environment; install gpuvet again")
command = [str(executable), *sys.argv[1:]]
if sys.platform == "win32":
    signal.signal(signal.SIGINT, lambda *_: None)  # the program decides what Ctrl-C does
    sys.exit(subprocess.call(command))
else:
    for number in signal.SIGPIPE, signal.SIGXFSZ:  # Python ignores these, and exec keeps that
        signal.signal(number, signal.SIG_DFL)
    os.execv(executable, command)
