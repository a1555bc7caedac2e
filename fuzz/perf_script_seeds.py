"""Has perf print its recordings, with its usual fields and with others."""

from seeding import output_of, perf_recordings

for recording in perf_recordings():
    for number, fields in enumerate(["+pid", "+srcline", "-time"]):
        text = output_of("perf", "script", "-i", recording, "-F", fields)
        recording.with_suffix(f".{number}").write_bytes(text[:4000])
    recording.unlink()
