from genesieve.cli import main

main()
