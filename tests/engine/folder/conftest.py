from tests.engine.exports.conftest import course

__all__ = ["course"]
