module(runner ws_findings ws_machine ws_binary ws_cli)
