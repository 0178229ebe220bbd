"""Stands in for a training script: hands over to `report`."""

import os
import sys

report: str = os.path.join(os.path.dirname(__file__), "report")
os.execv(report, [report, *sys.argv[1:]])
