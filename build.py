"""Builds every FMU: python build.py [--out DIR]"""

import sys

from orchestrator.cli.main import main

if __name__ == "__main__":
    main(["build", *sys.argv[1:]])
