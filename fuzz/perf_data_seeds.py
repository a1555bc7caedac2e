"""Has perf write files and a stream."""

from seeding import FOLDER, output_of, perf_recordings

perf_recordings()
(FOLDER / "stream").write_bytes(
    output_of("perf", "record", "-q", "-F", "100", "-g", "-o", "-", "./program", "100"))
