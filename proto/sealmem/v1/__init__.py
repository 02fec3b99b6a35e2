"""The `sealmem.v1` API. `make proto` generates these modules."""
