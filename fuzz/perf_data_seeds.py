"""Has perf write files and a stream."""

from seeding import FOLDER, SAMPLED, output_of, perf_recordings

perf_recordings()
(FOLDER / "stream").write_bytes(
    output_of("perf", "record", "-q", "--all-user", "-F", "100", "-g", "-o", "-", SAMPLED, "100"))
