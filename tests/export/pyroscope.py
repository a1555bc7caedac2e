"""A stand-in for a Pyroscope server on loopback. It enforces the documented contract of /ingest,
and decodes each body with the real pprof."""

import gzip
import re
import subprocess
import tempfile
import threading
import time
from http.server import BaseHTTPRequestHandler, HTTPServer
from urllib.parse import parse_qsl, urlsplit

MOST_BYTES, MOST_SAMPLES, MOST_FRAMES, MOST_LABELS = 4 << 20, 16000, 1000, 30
BURST_BYTES, BYTES_A_SECOND = 2_000_000, 4_000_000


class Profile:
    """`stacks` pairs each sample's frames, leaf first, with its last value."""

    def __init__(self, query, headers, body):
        self.query, self.headers, self.content = query, headers, gzip.decompress(body)
        self.size = len(self.content)
        with tempfile.NamedTemporaryFile() as file:
            file.write(body)
            file.flush()
            raw = subprocess.run(["go", "tool", "pprof", "-raw", "-symbolize=none", file.name],
                                 capture_output=True, check=True).stdout
        self.is_utf8 = raw.decode(errors="replace").encode() == raw
        raw = raw.decode(errors="replace")
        samples, locations = raw.split("Samples:\n")[1].split("\nMappings")[0].split("Locations\n")
        self.type = samples.split("\n")[0].split()[-1].split("/")[0]
        parts = re.split(r"^ *(\d+): 0x\w+ (?:M=\d+ )?", locations, flags=re.M)[1:]
        names = {id: re.findall(r"^ *(\S+)", lines, re.M) for id,
                 lines in zip(parts[::2], parts[1::2])}
        self.stacks = [([name for id in ids.split() for name in names[id]], int(value))
                       for value, ids in re.findall(r"(\d+): ([\d ]+)$", samples, re.M)]

    def breach(self):
        now, start, end = time.time(), int(self.query["from"]), int(self.query["until"])
        rules = {
            "format": self.query.get("format") == "pprof",
            "name": re.fullmatch(r"[\w.-]+(\{.*\})?", self.query["name"]),
            "sample type": re.fullmatch(r"\w+", self.type),
            "UTF-8": self.is_utf8,
            "labels": self.query["name"].count("=") <= MOST_LABELS,
            "time": now - 3600 <= start < end <= now + 600,
            "size": self.size <= min(MOST_BYTES, BURST_BYTES),
            "samples": 0 < len(self.stacks) <= MOST_SAMPLES,
            "depth": all(len(frames) <= MOST_FRAMES for frames, _ in self.stacks),
        }
        return next((rule for rule, holds in rules.items() if not holds), None)


class Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        status, text = self.server.ingest(
            self.path, self.headers, self.rfile.read(int(self.headers["Content-Length"])))
        self.send_response(status)
        self.send_header("Content-Length", str(len(text)))
        self.end_headers()
        self.wfile.write(text.encode())

    def log_message(self, *_):
        pass


class Pyroscope(HTTPServer):
    """Answers the first requests with the statuses in `faults`."""

    def __init__(self, faults=(), tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.faults, self.arrivals, self.profiles = list(faults), [], []
        self.credit, self.credited_at = BURST_BYTES, time.monotonic()
        threading.Thread(target=self.serve_forever, args=[0.02], daemon=True).start()

    def stop(self):
        self.shutdown()
        self.server_close()

    def ingest(self, path, headers, body):
        now = time.monotonic()
        self.arrivals.append(now)
        if self.faults:
            return self.faults.pop(0), "as the test asked"
        address = urlsplit(path)
        if address.path != "/ingest":
            return 404, "no such page"
        profile = Profile(dict(parse_qsl(address.query)), headers, body)
        if profile.breach():
            return 422, f"invalid_argument: {profile.breach()}"
        self.credit = min(BURST_BYTES, self.credit + (now - self.credited_at) * BYTES_A_SECOND)
        self.credited_at = now
        if profile.size > self.credit:
            return 429, "too fast"
        self.credit -= profile.size
        self.profiles.append(profile)
        return 200, ""

    def total(self, type, function=None):
        return sum(value for profile in self.profiles if profile.type == type
                   for frames, value in profile.stacks if not function or function in frames)
