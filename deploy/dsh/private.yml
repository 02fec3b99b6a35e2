# Without these rows DSH sends its session log, with every recalled memory, and its list of plugins
# along with its requests to the model.
- { id: session-log-deepseek, disabled: true }
- { id: plugin-package-inventory-deepseek, disabled: true }
- { id: session-telemetry-otel, disabled: true }
