"""spark-submit [options] spark_jobs/command.py embed --network F --out DIR, or any other roadgraph command."""

from roadgraph.cli import main

main()
