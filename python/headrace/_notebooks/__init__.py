"""Python files and notebooks, as sources of a pipeline and as scripts."""
