"""Whether the recorder stays flat while everything comes and goes, and costs no more than its input.

CHURN_MINUTES sets the length of the live runs, and WEEK_DAYS that of the replay."""

import http.server
import os
import re
import shutil
import statistics
import subprocess
import sys
import threading
import time
from pathlib import Path

from harness import BUILD, DWELL, SCRATCH, Word, build, recorder_of, run, show, show_ratio

PLUGIN = build("growth/plugin.c", "-shared", "-fPIC", name="plugin.so")
SCRIPT = """
import sys, time
end = time.monotonic() + int(sys.argv[1])
for number in range(10**9):
    exec(compile(f"def f{number}():\\n for _ in range(8000): pass\\nf{number}()", f"<cell-{number}>", "exec"), {})
    time.sleep(0.1)
    if time.monotonic() > end:
        break
"""


class Discard(http.server.BaseHTTPRequestHandler):
    def do_POST(self) -> None:
        self.rfile.read(int(self.headers["Content-Length"]))
        self.send_response(200)
        self.end_headers()

    def log_message(self, *_: object) -> None:
        pass


def week() -> None:
    run("cmake", "--build", BUILD, "--target", "week")
    lines = run(BUILD / "tests" / "week", os.environ.get("WEEK_DAYS", "7")).stdout.splitlines()
    for column, what in enumerate(["memory", "file"]):
        first, last = (int(line.split()[column]) for line in (lines[0], lines[-1]))
        show_ratio(f"replay, {what} after {len(lines)} days", last, "after one", first, "kB",
                   at_most=1.25)


def holdings(pid: int, recording: Path) -> list[float]:
    """Anonymous memory in kB, descriptors, mappings, and the file's size in kB."""
    folder = Path(f"/proc/{recorder_of(pid)}")
    return [int(re.findall(r"RssAnon:\s*(\d+)", (folder / "status").read_text())[0]),
            len(os.listdir(folder / "fd")), (folder / "maps").read_text().count("\n"),
            recording.stat().st_size / 1000 if recording.exists() else 0]


def churn() -> None:
    seconds = int(60 * float(os.environ.get("CHURN_MINUTES", "3")))
    server = http.server.HTTPServer(("127.0.0.1", 0), Discard)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    program = build("growth/restless.c", "-D_GNU_SOURCE", "-ldl")
    command: list[Word] = ["sh", "-c", '"$1" "$2" "$3" & "$4" -c "$5" "$2"; wait $!', "sh",
                           program, seconds + 5, PLUGIN, sys.executable, SCRIPT]
    ways = {"perf": "--keep-last 5 --source perf --locks --heap",
            "ptrace": "--keep-last 5 --source ptrace -F 200",
            "push": f"--push http://127.0.0.1:{server.server_port} --name churn --every 5"}
    recorders = {name: subprocess.Popen(
        [str(word) for word in [DWELL, "record", "-o", f"{name}.dwell", *options.split(), "--", *command]],
        cwd=SCRATCH, stderr=subprocess.DEVNULL, env={**os.environ, "DEBUGINFOD_URLS": ""})
        for name, options in ways.items()}
    readings: dict[str, list[list[float]]] = {name: [] for name in ways}
    for _ in range(60):
        time.sleep(seconds / 60)
        for name, recorder in recorders.items():
            readings[name].append(holdings(recorder.pid, SCRATCH / f"{name}.dwell"))
    for name, recorder in recorders.items():
        if recorder.wait():
            sys.exit(f"the {name} recording failed")
        # The first third is for reading debug information.
        for what, column in zip(["memory in kB", "descriptors", "mappings", "file in kB"],
                                zip(*readings[name])):
            show_ratio(f"{name}, {what}, last sixth of {seconds} s", statistics.median(column[50:]),
                       "third sixth", statistics.median(column[20:30]), at_most=1.25)


def tenfold(what: str, count: int, *command: Word) -> None:
    large, small = (run(DWELL, *command, size).cpu_s for size in (10 * count, count))
    show_ratio(f"CPU time for {10 * count:,} {what}", large, "a tenth of them", small, "s", at_most=12)


def scaling() -> None:
    program = build("growth/hoarder.c", "-ldl")
    for order in "falling", "scattered":
        tenfold(f"code mappings, {order}", 12_000, "record", "--source", "perf", "--", program, order)
    tenfold("live mappings under --heap", 5_000, "record", "--heap", "--", program, "kept")
    for number in range(700):
        shutil.copy(PLUGIN, SCRATCH / f"plugin-{number}.so")
    tenfold("libraries under count", 70, "count", "--in", "^work$", "--", program, "libraries")
    for what, options in ("in a file", []), ("under --keep-last 1", ["--keep-last", "1"]):
        done = run(DWELL, "record", *options, "-o", f"marks{len(options)}.dwell", "--", program, "marks", 20_000_000)
        show(f"peak memory for a flood of marks {what}", done.peak_mb, "MB", at_most=500)
    run(DWELL, "record", "--", program, "marks", 1_000_000)
    done = run(DWELL, "export", "--format", "firefox", "-o", "marks.json", "profile.dwell")
    show("peak memory to export two million marks for Firefox", done.peak_mb, "MB", at_most=500)


for part in [globals()[name] for name in sys.argv[1:]] or [week, churn, scaling]:
    part()
