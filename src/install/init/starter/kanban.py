#!/usr/bin/env python3
"""The board's command line. It runs kanban-guard with the same arguments."""

import subprocess
import sys

try:
    sys.exit(subprocess.call(["kanban-guard", *sys.argv[1:]]))
except FileNotFoundError:
    print("kanban.py needs kanban-guard on PATH.", file=sys.stderr)
    sys.exit(2)
