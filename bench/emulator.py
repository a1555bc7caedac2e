"""How often the emulator agrees with single-stepping on real programs."""

import random

import harness

WINDOWS = 30
LENGTH = 1000
RECORDER_DELAY_MS = 40
CHECK = harness.BUILD / "emulator-check"

QUERY = """create table t as with recursive n(i) as (select 1 union all select i + 1 from n
limit 3000000) select i, hex(i * 7919 % 1000003) h from n; create index by_h on t(h);
select count(distinct h) from t"""
SCRIPT = """counts = {}
for i in range(20000000):
    word = str(i * 7919 % 100003)
    counts[word] = counts.get(word, 0) + len(word)"""


def commands() -> dict[str, list[str]]:
    chance = random.Random(1)
    words = [f"{chance.getrandbits(40):x}" for _ in range(5000)]
    text = harness.SCRATCH / "text"
    text.write_text("".join(" ".join(chance.choices(words, k=4)) + "\n" for _ in range(2000000)))
    return {
        "gzip": ["gzip", "-c", str(text)],
        "sort": ["sort", "--parallel=1", str(text)],
        "sqlite3": ["sqlite3", ":memory:", QUERY],
        "python3": ["/usr/bin/python3", "-c", SCRIPT],
    }


def show_agreement(name: str, command: list[str], delay_ms: int) -> None:
    done = harness.run(CHECK, WINDOWS, LENGTH, delay_ms, *command)
    when = f"{delay_ms} ms later" if delay_ms else "at once"
    harness.show(f"{name}, {when}: instructions followed", done.truth("instructions") / done.truth("windows"), "a window")
    for what in ("addresses", "branches"):
        right = 100 * (1 - done.truth(f"wrong_{what}") / done.truth(what))
        harness.show(f"{name}, {when}: of {done.truth(what):.0f} {what}, right", right, "%", at_least=None if delay_ms else 99.9)


def main() -> None:
    harness.need("gzip", "sort", "sqlite3", "/usr/bin/python3")
    harness.run("cmake", "--build", harness.BUILD, "--target", CHECK.name)
    for name, command in commands().items():
        for delay_ms in (0, RECORDER_DELAY_MS):
            show_agreement(name, command, delay_ms)


if __name__ == "__main__":
    main()
