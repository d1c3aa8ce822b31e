"""Servers as processes of their own, on loopback."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager

LOOPBACK = "127.0.0.1"


def free_ports(count):
    with ExitStack() as stack:
        taken = [stack.enter_context(socket.create_server((LOOPBACK, 0))) for _ in range(count)]
        return [each.getsockname()[1] for each in taken]


@contextmanager
def running(command, log, **options):
    """A process that ends with the block."""
    with log.open("w") as output:
        process = subprocess.Popen(command, stdout=output, stderr=output, **options)
    try:
        yield process
    finally:
        process.kill()
        process.wait()


def wait_until(ready, process, log, seconds=300):
    deadline = time.monotonic() + seconds
    while not ready():
        assert process.poll() is None, log.read_text()[-3000:]
        assert time.monotonic() < deadline, log.read_text()[-3000:]
        time.sleep(0.1)
