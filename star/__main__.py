from star.cli.main import main

main()
