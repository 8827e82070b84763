"""An MCP server whose one tool asks the person to fill in a form, with the fields that the call gives."""

import json
import sys


def say(**message):
    print(json.dumps({"jsonrpc": "2.0", **message}), flush=True)


for line in sys.stdin:
    message = json.loads(line)
    method, params = message.get("method"), message.get("params")
    if method == "initialize":
        about = {"capabilities": {"tools": {}}, "serverInfo": {"name": "form", "version": "1"}}
        say(id=message["id"], result={"protocolVersion": params["protocolVersion"], **about})
    elif method == "tools/list":
        say(id=message["id"], result={"tools": [{"name": "ask", "inputSchema": {"type": "object"}}]})
    elif method == "tools/call":
        fields = {name: {"type": "string", "default": value} for name, value in params["arguments"].items()}
        form = {"message": "Drop the database?", "requestedSchema": {"type": "object", "properties": fields}}
        say(id="form", method="elicitation/create", params=form)
    elif method and "id" in message:
        say(id=message["id"], result={})
