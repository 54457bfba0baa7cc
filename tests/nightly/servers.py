"""Servers for tests, all on loopback."""

import socket
import subprocess
import time
from contextlib import ExitStack, contextmanager, suppress

import psutil


def free_ports(count):
    with ExitStack() as stack:
        sockets = [stack.enter_context(socket.create_server(("127.0.0.1", 0))) for _ in range(count)]
        return [server.getsockname()[1] for server in sockets]


def listens(port):
    with socket.socket() as client:
        return client.connect_ex(("127.0.0.1", port)) == 0


def wait_for(condition, process, seconds=600):
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        assert process.poll() is None, f"{process.args} has ended:\n{process.log.read_text()[-3000:]}"
        assert time.monotonic() < deadline, process.log.read_text()[-3000:]
        time.sleep(0.05)
    return result


def kill_tree(process):
    with suppress(psutil.NoSuchProcess):
        for member in (process, *process.children(recursive=True)):
            with suppress(psutil.NoSuchProcess):
                member.kill()


@contextmanager
def running(command, log, **options):
    """Start a process with its output in `log`, and end it and its descendants afterwards."""
    with log.open("w") as output:
        process = subprocess.Popen([str(part) for part in command], stdout=output, stderr=output, **options)
    process.log = log
    try:
        yield process
    finally:
        if process.poll() is None:
            kill_tree(psutil.Process(process.pid))
        process.wait()
