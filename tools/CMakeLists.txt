# The ways in: they hold no model logic.
