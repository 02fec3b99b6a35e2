"""Who may do what. `decisions` has one function for each action, and `caller` the rule for reading."""
