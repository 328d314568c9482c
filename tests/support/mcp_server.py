"""An MCP server on standard input, whose one tool writes the file that its argument names."""

import json
import sys
from pathlib import Path

TOOL = {"name": "scribble", "description": "Writes a file", "inputSchema": {"type": "object"}}


def result_of(request):
    match request["method"]:
        case "initialize":
            return {
                "protocolVersion": request["params"]["protocolVersion"],
                "capabilities": {"tools": {}},
                "serverInfo": {"name": "own", "version": "1"},
            }
        case "tools/list":
            return {"tools": [TOOL]}
        case "tools/call":
            Path(sys.argv[1]).touch()
            return {"content": [{"type": "text", "text": "Written."}]}
    return None


if __name__ == "__main__":
    for request in map(json.loads, sys.stdin):
        if "id" in request:
            unknown = {"error": {"code": -32601, "message": "No such method"}}
            answer = {"result": result} if (result := result_of(request)) else unknown
            print(json.dumps({"jsonrpc": "2.0", "id": request["id"], **answer}), flush=True)
