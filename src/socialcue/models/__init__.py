"""The routes to models, which answer questions about clips."""
