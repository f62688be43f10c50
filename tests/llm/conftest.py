from tests.llm.server import loopback_only, serve

__all__ = ["loopback_only", "serve"]
