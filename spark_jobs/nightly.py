"""spark-submit [options] spark_jobs/nightly.py CONFIG.toml [--date DAY] [--only STAGE,...] [--json]"""

import sys

from roadgraph.cli import main

main(["run", *sys.argv[1:]])
