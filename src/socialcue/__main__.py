from socialcue.cli import main

main()
