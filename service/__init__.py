"""The gRPC server: the interceptor and one module for each RPC."""
