# The build generates this module from the public headers.
from typing import Any

def __getattr__(name: str) -> Any: ...
