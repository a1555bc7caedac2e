"""Keeps track of every process that descends from this one, and of what they leave behind."""

import contextlib
import ctypes
import os
import signal
import time
from pathlib import Path

PR_SET_CHILD_SUBREAPER = 36


def adopt_orphans():
    if ctypes.CDLL(None).prctl(PR_SET_CHILD_SUBREAPER, 1, 0, 0, 0):
        raise OSError("cannot become a subreaper")


def descendants(pid="self"):
    """Parents come before their children."""
    found = []
    with contextlib.suppress(FileNotFoundError, ProcessLookupError):
        for thread in os.listdir(f"/proc/{pid}/task"):
            for child in Path(f"/proc/{pid}/task/{thread}/children").read_text().split():
                found += [int(child), *descendants(child)]
    return found


def running(program):
    """The descendants that execute this file."""
    found = []
    for pid in descendants():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            if os.path.samefile(f"/proc/{pid}/exe", program):
                found.append(pid)
    return found


def describe():
    """Each descendant's name and state."""
    found = []
    for pid in descendants():
        with contextlib.suppress(FileNotFoundError, ProcessLookupError):
            found.append(" ".join(Path(f"/proc/{pid}/stat").read_text().split()[1:3]))
    return ", ".join(found)


def send(pids, number):
    for pid in pids:
        with contextlib.suppress(ProcessLookupError):
            os.kill(pid, number)


def reap_all(seconds, meanwhile=lambda: None):
    """Returns the wait status of each child and orphan by pid, or None if some still run."""
    statuses, deadline = {}, time.monotonic() + seconds
    while time.monotonic() < deadline:
        try:
            pid, status = os.waitpid(-1, os.WNOHANG)
        except ChildProcessError:
            return statuses
        if pid:
            statuses[pid] = status
        else:
            meanwhile()
            time.sleep(0.002)
    return None


def kill_all():
    while reap_all(0.01) is None:
        send(descendants(), signal.SIGKILL)


def shared_memory(uid):
    """A user's files in /dev/shm, and those System V segments that are attached nowhere."""
    found = set()
    for row in Path("/proc/sysvipc/shm").read_text().splitlines()[1:]:
        _, identifier, _, _, _, _, attached, owner = row.split()[:8]
        if int(owner) == uid and attached == "0":
            found.add(f"System V segment {identifier}")
    for path in Path("/dev/shm").iterdir():
        with contextlib.suppress(FileNotFoundError):
            if path.lstat().st_uid == uid:
                found.add(str(path))
    return found
