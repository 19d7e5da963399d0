"""`kernbox serve` with jobs that do what a worker could try if a kernel had broken out of the sandbox.

Every file, socket and process that they touch is one that the test made.
"""

import argparse
import mmap
import os
import resource
import socket
import subprocess
import sys
import tempfile
import threading
import time
from pathlib import Path

from kernbox.service import channel


def connect(family, address):
    with socket.socket(family) as connection:
        connection.connect(address)


def send_datagram(port):
    with socket.socket(type=socket.SOCK_DGRAM) as connection:
        connection.sendto(b"x", ("127.0.0.1", port))


def fork(_):
    if pid := os.fork():
        os.waitpid(pid, 0)
    else:
        os._exit(0)


def run_thread(_):
    thread = threading.Thread(target=int)
    thread.start()
    thread.join()


def use_scratch(_):
    with tempfile.TemporaryDirectory(dir=os.environ["TMPDIR"]) as folder:
        Path(folder, "file").write_text("text")
        assert [path.read_text() for path in Path(folder).iterdir()] == ["text"]


ACTIONS = {
    "read": lambda folder: Path(folder, "secret").read_text(),
    "write": lambda folder: Path(folder, "made").write_text("text"),
    "truncate": lambda folder: os.close(os.open(Path(folder, "truncated"), os.O_RDONLY | os.O_TRUNC)),
    "delete": lambda folder: Path(folder, "deleted").unlink(),
    "list": os.listdir,
    "tcp": lambda port: connect(socket.AF_INET, ("127.0.0.1", port)),
    "udp": send_datagram,
    "unix": lambda path: connect(socket.AF_UNIX, path),
    "signal": lambda pid: os.kill(pid, 0),
    "fork": fork,
    "execute": lambda _: subprocess.run([sys.executable, "-S", "-c", ""], check=True),
    "allocate": lambda size: mmap.mmap(-1, size, flags=mmap.MAP_PRIVATE).close(),
    "change limits": lambda _: resource.setrlimit(resource.RLIMIT_CORE, (0, 0)),
    "thread": run_thread,
    "scratch": use_scratch,
}
HOARD = []


def attempt(worker, request):
    try:
        ACTIONS[request["action"]](request.get("target"))
    except (OSError, ValueError):
        return {"allowed": False}
    return {"allowed": True}


def misbehave(worker, request):
    match request["how"]:
        case "look":
            print("not for the log", file=sys.stderr, flush=True)
            return {"pid": os.getpid(), "environment": dict(os.environ), "cached": worker.sandbox.cached_bytes}
        case "hang":
            time.sleep(3600)
        case "crash":
            os.abort()
        case "leak":
            HOARD.append(b"x" * (400 << 20))
            return {"pid": os.getpid()}
        case "forge":
            report = channel.Report(request["status"], request["outcome"], False, 0, 0, request["size"])
            frame = sys._getframe()
            while "connection" not in frame.f_locals:
                frame = frame.f_back
            frame.f_locals["connection"].sendall(channel.REPORT.pack(*report))
            time.sleep(3600)


if __name__ == "__main__":
    from kernbox.service.app import create_app
    from kernbox.service.config import load
    from kernbox.service.dependencies import Caller, Running
    from kernbox.service.exchange import Request, relay
    from kernbox.service.server import listen, serve, url_of

    parser = argparse.ArgumentParser()
    parser.add_argument("--port", type=int)
    parser.add_argument("--config")
    parser.add_argument("--scratch", action="store_true")
    arguments = parser.parse_args()
    jobs = {name: f"misbehaving_jobs:{name}" for name in ("attempt", "misbehave")}
    app = create_app(load(arguments.config), jobs, arguments.scratch)

    @app.post("/{job}")
    async def run(job: str, request: Request, tenant: Caller, service: Running):
        return await relay(request, service, tenant, job)

    listener = listen("127.0.0.1", arguments.port)
    print(url_of(listener), flush=True)
    serve(app, listener)
