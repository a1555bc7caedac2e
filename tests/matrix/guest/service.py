"""Runs in the guest: examples/dwell-push@.service under a systemd that is the first process of a
container there, through each way in which the profiled service can end and come back."""

import atexit
import gzip
import os
import shutil
import signal
import subprocess
import sys
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from pathlib import Path
from urllib.parse import unquote

from support.live import BUILD, EMULATED, SOURCE

UNITS = Path("/etc/systemd/system")
APP = """[Service]
ExecStart=/bin/sh /opt/start
Restart=on-failure
"""
WORK = "while :; do i=0; while [ $((i += 1)) -lt 500 ]; do :; done; sleep 0.5; done"
requests = []


class Ingest(BaseHTTPRequestHandler):
    def do_POST(self):
        profile = gzip.decompress(self.rfile.read(int(self.headers["Content-Length"])))
        requests.append((unquote(self.path), self.headers["Authorization"], profile))
        self.send_response(200)
        self.end_headers()


def inside(*command):
    return subprocess.run(["nsenter", "-t", systemd, "-m", "-p", *command], capture_output=True, text=True).stdout


def until(what, condition):
    deadline = time.monotonic() + 200
    while not condition():
        if time.monotonic() > deadline:
            sys.exit(f"not seen: {what}\n{inside('journalctl', '-n', '60')}")
        time.sleep(1)
    print("seen:", what, flush=True)


def next_start_runs(name):
    shutil.copy("/bin/dash", f"/opt/{name}")
    Path("/opt/start").write_text(f"exec /opt/{name} -c '{WORK}'")


def profiled(name, *systemctl):
    next_start_runs(name)
    inside("systemctl", *systemctl)
    until(f"a profile of {name}", lambda: any(name.encode() in profile for *_, profile in requests))


def push_is(state):
    return inside("systemctl", "show", "-P", "ActiveState", "dwell-push@app").strip() == state


assert EMULATED, "this changes /etc, so it runs only in a guest"
server = HTTPServer(("127.0.0.1", 0), Ingest)
threading.Thread(target=server.serve_forever, daemon=True).start()
for folder in "/opt", "/usr/local/bin":
    os.makedirs(folder, exist_ok=True)
os.symlink(BUILD / "dwell", "/usr/local/bin/dwell")
shutil.copy(SOURCE / "examples" / "dwell-push@.service", UNITS)
(UNITS / "app.service").write_text(APP)
Path("/etc/dwell-push.env").write_text(f"PYROSCOPE_URL=http://127.0.0.1:{server.server_port}\nPYROSCOPE_AUTH_TOKEN=word\n")
Path("/etc/machine-id").write_text("1" * 32 + "\n")
shutil.rmtree("/lib/systemd/system/sysinit.target.wants")
container = subprocess.Popen(["unshare", "--pid", "--fork", "--mount-proc", "/lib/systemd/systemd", "--unit=basic.target"],
                             env={"container": "other", "PATH": os.environ["PATH"]})
children = Path(f"/proc/{container.pid}/task/{container.pid}/children")
while not (systemd := children.read_text().strip()):
    time.sleep(0.1)
# The guest waits for all that hold its output open.
atexit.register(os.kill, int(systemd), signal.SIGKILL)
until("systemd", lambda: inside("systemctl", "is-active", "basic.target") == "active\n")

profiled("at_first", "enable", "--now", "dwell-push@app")
path, authorization, _ = requests[0]
assert "name=app{host=" in path, path
assert authorization == "Bearer word", authorization
profiled("restarted", "restart", "app")
profiled("after_a_crash", "kill", "--signal=KILL", "app")
inside("systemctl", "kill", "--signal=TERM", "app")
until("the end of the profile with its service", lambda: push_is("inactive"))
profiled("started_again", "start", "app")
inside("systemctl", "stop", "dwell-push@app")
assert push_is("inactive") and inside("systemctl", "is-active", "app") == "active\n"
