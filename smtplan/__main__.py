from smtplan.cli import main

main()
