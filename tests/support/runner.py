"""Runs a suite's unittest cases, and ends with the lines that scripts/test adds up."""

import sys
import unittest
from pathlib import Path

NOTHING_RAN = 77  # the status by which CTest knows a skipped suite


class CountingResult(unittest.TextTestResult):
    passed = 0

    def addSuccess(self, test):
        super().addSuccess(test)
        self.passed += 1


class Runner(unittest.TextTestRunner):
    resultclass = CountingResult


def main():
    path = Path(sys.argv[0]).resolve().relative_to(Path(__file__).resolve().parents[1])
    suite = ".".join(path.parts).removesuffix("_test.py")
    result = unittest.main(testRunner=Runner, exit=False).result
    for case, reason in result.skipped:
        name = case.id().replace("__main__.", "")
        print(f"Skipped {suite} {name}: {' '.join(reason.split())}", file=sys.stderr)
    failed = {getattr(case, "test_case", case).id() for case, _ in result.failures + result.errors}
    print(f"Cases: {result.passed} passed, {len(failed)} failed, {len(result.skipped)} skipped",
          file=sys.stderr)
    if not result.wasSuccessful() or not (result.passed or result.skipped):
        sys.exit(1)
    sys.exit(0 if result.passed else NOTHING_RAN)
