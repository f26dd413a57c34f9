registry(rule)
module(findings ws_metrics ws_gpu dep::cuda m)
