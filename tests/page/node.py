"""Runs the tests in viewer/test/, which are written in TypeScript."""

import os
import subprocess

from support.live import BUILD, SOURCE, LiveTest

VIEWER = SOURCE / "viewer"


class NodeTest(LiveTest):
    def generate(self, name, seed, samples=6000, threads=6, functions=60):
        subprocess.run([BUILD / "generate-recording", self.folder / name,
                        *map(str, [seed, samples, threads, functions])], check=True)

    def run_typescript(self, name, **variables):
        """The test finds dwell in DWELL, and its recordings in the current folder."""
        self.need("node")
        bundle = self.folder / f"{name}.cjs"
        subprocess.run(["esbuild", VIEWER / "test" / f"{name}.ts", "--bundle", "--platform=node",
                        "--packages=external", "--sourcemap=inline", "--log-level=warning",
                        f"--outfile={bundle}"], check=True)
        done = subprocess.run(
            ["node", "--enable-source-maps", bundle], cwd=self.folder, text=True, timeout=380,
            stdout=subprocess.PIPE, stderr=subprocess.STDOUT,
            env={**os.environ, **variables, "DWELL": str(self.program), "NODE_PATH": str(VIEWER / "node_modules")})
        self.assertEqual(done.returncode, 0, done.stdout)
        self.assertRegex(done.stdout, r"pass [1-9]")
