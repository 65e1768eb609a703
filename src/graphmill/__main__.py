from graphmill.cli.app import main

main()
