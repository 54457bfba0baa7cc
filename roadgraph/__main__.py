from roadgraph.cli import main

main()
