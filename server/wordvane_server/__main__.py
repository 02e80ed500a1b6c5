from wordvane_server.cli.main import main

main()
