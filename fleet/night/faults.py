from fleet.system.errors import explain

__all__ = ["explain"]
