"""The viewer on a generated recording of one million samples and 64 threads."""

import json

from harness import BUILD, DWELL, SCRATCH, SOURCE, need, run, show

VIEWER = SOURCE / "viewer"


def main() -> None:
    need("node", "chromium")
    run("cmake", "--build", BUILD, "--target", "generate-recording")
    run(BUILD / "generate-recording", "large.dwell", 2, 1_000_000, 64, 5000)
    written = run(DWELL, "view", "--no-open", "-o", "large.html", "large.dwell")
    show("viewer, writing the page", written.wall_s, "s")
    show("viewer, size of the page", (SCRATCH / "large.html").stat().st_size / 1e6, "MB", at_most=6)

    if not (VIEWER / "node_modules" / "playwright-core").exists():
        need("npm")
        run("npm", "ci", "--prefix", VIEWER, "--no-audit", "--no-fund")
    run("esbuild", VIEWER / "test" / "bench.ts", "--bundle", "--platform=node",
        "--packages=external", "--outfile=bench.cjs")
    times = json.loads(run("node", "bench.cjs", "large.html",
                           env={"NODE_PATH": str(VIEWER / "node_modules")}).stdout)
    show("viewer, first picture", times["draw"], "ms", at_most=2000)
    show("viewer, longest freeze", times["freeze"], "ms", at_most=100)
    for what, milliseconds in times["answers"].items():
        show(f"viewer, {what}", milliseconds, "ms", at_most=100)


if __name__ == "__main__":
    main()
