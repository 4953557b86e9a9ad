from primarysite.cli.main import main

main()
