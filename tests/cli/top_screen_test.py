"""What `dwell top` shows under a shell in tmux, and what its keys do."""

import re
import subprocess
import time

from support.live import LiveTest, main

PATIENCE = 30  # seconds


class Screen(LiveTest):
    def tmux(self, *words):
        return subprocess.run(["tmux", "-u", "-S", self.socket, "-f", "/dev/null", *map(str, words)],
                              check=True, capture_output=True, encoding="utf-8",
                              **self.options_for(as_user=True, env={"LC_ALL": "C.UTF-8", "SHELL": "/bin/sh"})).stdout

    def setUp(self):
        self.need("tmux", "bash")
        self.socket = self.fresh_path(".socket")
        self.compile("recording/watched.c", name="watched")
        self.tmux("new-session", "-d", "-x", 80, "-y", 24, "PS1='shell> ' HISTFILE= bash --norc --noprofile")
        self.addCleanup(self.tmux, "kill-server")
        self.press([], "shell>")

    def press(self, keys, pattern):
        """Returns the screen, once it matches."""
        if keys:
            self.tmux("send-keys", *keys)
        deadline = time.monotonic() + PATIENCE
        while not re.search(pattern, screen := self.tmux("capture-pane", "-p"), re.S):
            self.assertLess(time.monotonic(), deadline, f"no {pattern!r} in\n{screen}")
            time.sleep(0.03)
        return screen

    def test_pages_callers_pause_and_save(self):
        self.press([f"{self.program} top --keep-last 1 --heap -o seen.dwell -- ./watched", "Enter"],
                   r"samples.*Self %[^\n]*\n[^\n]* early_work.*Waited.*TID.*q quit")
        self.press(["Enter"], r"callers by CPU time.* early_work.* one_round.* main.*Esc back")
        self.press(["Down", "e"], r"Call tree.* one_round.* early_work")
        self.press(["Down", "a"], r"BURN_CPU\(2 \* MS\)")
        self.press(["3"], r"Waits, those.* main")
        self.press(["4", "Enter"], r"Self %.*thread \d+")
        self.press(["Escape"], r"Threads by CPU time")
        self.press(["7"], r"Resident.*\d [kM]B.*Lines that allocate")
        self.press(["2", "/", "one_r", "Enter"], r"Function[^\n]*\n[^\n]* one_round[^\n]*\n\n.*/one_r")
        self.press(["1", "p"], r"early_work.*PAUSED")
        self.press(["9", "Enter", "late", "Enter"], r"terminals: 111.*heard late")
        time.sleep(1.5)
        self.press(["1"], r"Self %[^\n]*\n[^\n]* early_work.*PAUSED")
        paused = self.press(["s"], "Saved these seconds as seen.snapshot-1.dwell")
        self.press(["p"], r"Self %[^\n]*\n[^\n]* late_work")
        saved = self.report(self.folder / "seen.snapshot-1.dwell")
        self.assertEqual(saved["rows"][0]["name"], "early_work")
        self.assertIn(f" {saved['summary']['samples']} samples", paused)
        self.press(["C-c"], r"heard late.*wrote seen.snapshot-1.dwell.*shell>")

    def test_resizing_and_job_control(self):
        self.press([f"{self.program} top -- timeout 100 ./watched", "Enter"], r"Self %.*q quit")
        for width, height in ((10, 3), (132, 50), (60, 20)):
            self.tmux("resize-window", "-x", width, "-y", height)
            if height > 3:
                self.press([], rf"\A([^\n]*\n){{{height - 1}}}Enter callers")
        screen = self.press(["C-z"], r"terminals: 111.*Stopped.*shell>")
        self.assertNotIn("Self %", screen)
        self.press(["bg; echo $((6 * 7))", "Enter"], r"\n42\n")
        self.press(["fg", "Enter"], r"Self %.* early_work.*q quit")
        self.press(["Down", "Home", "Enter"], "callers by CPU time")
        self.press(["C-c"], r"\n42\n.*shell>")


main()
