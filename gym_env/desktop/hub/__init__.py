"""The mock apps as data: their schemas, the descriptions from which some are made, and sample states."""
