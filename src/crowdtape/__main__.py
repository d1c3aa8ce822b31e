from crowdtape.cli import main

main()
