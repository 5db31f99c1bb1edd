from agentlint.cli.main import main

main()
