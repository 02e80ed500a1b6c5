"""Generated gRPC stubs. Change `protos/` and run `make stubs`; do not edit these."""
