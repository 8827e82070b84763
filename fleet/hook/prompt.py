"""UserPromptSubmit."""

import time

from fleet import Json, intents
from fleet.claude.messages import as_typed


def submit(payload: Json) -> None:
    now = time.time()
    if intent := intents.behind(payload["session_id"], "prompt", now, as_typed(payload["prompt"])):
        intents.seen(intent["n"], now)
