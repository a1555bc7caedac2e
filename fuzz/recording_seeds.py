"""Records a few small programs. Usage: recording_seeds.py FOLDER DWELL"""

import struct
import subprocess
import sys
import tempfile
from pathlib import Path

PROGRAMS = Path(__file__).resolve().parents[1] / "tests" / "programs"
RUNS = {"workloads/shares": ["100"], "workloads/waits": ["1"], "workloads/saw": ["5", "8"],
        "memory/service": ["64", "2"], "marks/game": []}


def blocks_of(recording: bytes) -> bytes:
    """The unpacked contents of all chunks."""
    frames, at = b"", 12
    while at < len(recording):
        _, size = struct.unpack_from("<II", recording, at)
        frames += recording[at + 8:at + 8 + size]
        at += 8 + size
    return subprocess.run(["zstd", "-dc"], input=frames, capture_output=True, check=True).stdout


def main(folder: Path, dwell: str) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        for source, arguments in RUNS.items():
            name = Path(source).name
            program, path = Path(scratch) / name, folder / f"{name}.dwell"
            subprocess.run(["cc", "-O2", "-g", "-pthread", f"-I{PROGRAMS}", f"-I{PROGRAMS}/../../include",
                            PROGRAMS / f"{source}.c", "-o", program], check=True)
            subprocess.run([dwell, "record", "-F", "300", "--locks", "--heap-interval", "1000000",
                            "-o", path, "--", program, *arguments], check=True, capture_output=True)
            (folder / f"{name}.blocks").write_bytes(blocks_of(path.read_bytes()))


main(Path(sys.argv[1]), sys.argv[2])
