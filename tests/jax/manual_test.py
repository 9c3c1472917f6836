"""Follows docs/jax.md step by step, and expects each command to print what the page shows."""

import os
import re
import subprocess
import sys
import tempfile
import unittest
from pathlib import Path

import numpy as np

ROOT = Path(__file__).resolve().parents[2]
PAGE = (ROOT / "docs/jax.md").read_text()
DECIMAL = re.compile(r"\d+\.\d+")


def blocks(language):
    return re.findall(rf"^```{language}\n(.*?)^```", PAGE, re.MULTILINE | re.DOTALL)


def numbers(text):
    return [float(number) for number in DECIMAL.findall(text)]


class Manual(unittest.TestCase):
    def test_steps(self):
        folder = Path(self.enterContext(tempfile.TemporaryDirectory()))
        (folder / "build").symlink_to(Path(os.environ.get("TENZR", "build/tenzr")).resolve().parent)
        for name in "include", "examples":
            (folder / name).symlink_to(ROOT / name)
        for name, text in zip(("export.py", "gradient.py"), blocks("python"), strict=True):
            (folder / name).write_text(text)
        environment = os.environ | {"PATH": f"{Path(sys.executable).parent}:{os.environ['PATH']}"}
        steps = re.findall(r"^\$ (.*)\n([^$]*)", "".join(blocks("console")), re.MULTILINE)
        self.assertEqual(len(steps), PAGE.count("\n$ "))
        for command, shown in steps:
            printed = subprocess.check_output(command, shell=True, cwd=folder, env=environment, text=True)
            self.assertEqual(DECIMAL.sub("#", printed), DECIMAL.sub("#", shown), command)
            np.testing.assert_allclose(numbers(printed), numbers(shown), rtol=1e-5, err_msg=command)


if __name__ == "__main__":
    unittest.main()
