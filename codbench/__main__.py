from codbench.cli import main

main()
