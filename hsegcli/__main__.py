from hsegcli.cli.main import main

main()
