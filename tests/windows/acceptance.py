"""Runs an acceptance check's groups under Wine:  acceptance.py CHECK GROUP...

It leaves out the cases on TIFF and HDF5 files if the build lacks those formats, whose libraries
take minutes to compile for Windows. `make windows` builds them.
"""

import runpy
import subprocess
import sys
from pathlib import Path

CLI = str(Path(__file__).with_name("sweepmill"))
ENDINGS = {"TIFF": ".tif", "HDF5": ".h5"}


def readable(group, lacking):
    return lambda rng: [c for c in group(rng) if not any(f.endswith(lacking) for f in c.files)]


if __name__ == "__main__":
    path = Path(sys.argv.pop(1))
    sys.path.insert(0, str(path.parent))
    check = runpy.run_path(str(path))
    built = subprocess.check_output([CLI, "--version"], text=True)
    lacking = tuple(ending for name, ending in ENDINGS.items() if name not in built)
    groups = check["GROUPS"] | check["signal_cases"].GROUPS
    sys.argv += ["--cli", CLI]
    sys.exit(check["main"]({name: readable(group, lacking) for name, group in groups.items()}))
