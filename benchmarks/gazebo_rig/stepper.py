"""Steps or resets the world for each line of input: a number of steps, or "reset". Its argument is the service.

It is a process of its own, because a request from a Python process that also subscribes often times out.
"""

import signal
import sys

from . import gz_type, transport

if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    node, control, answer = transport.Node(), gz_type("gz.msgs.WorldControl"), gz_type("gz.msgs.Boolean")
    for line in sys.stdin:
        request = control(pause=True)
        if line.strip() == "reset":
            request.reset.all = True
        else:
            request.multi_step = int(line)
        if not node.request(sys.argv[1], request, control, answer, 60_000)[0]:
            sys.exit("Gazebo did not answer a request to step.")
