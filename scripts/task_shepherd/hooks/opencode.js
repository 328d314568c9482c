// Task Shepherd's guard for opencode 1 and 2. `shepherd init` writes this file.
import { spawnSync } from "node:child_process"

const GUARD = "GUARD_COMMAND"
const TOOLS = ["bash", "shell", "edit", "write"]

function verdict(host, cwd, tool, input) {
  if (!TOOLS.includes(tool)) return {}
  const call = { command: input?.command, file_path: input?.filePath ?? input?.path }
  const { stdout } = spawnSync("sh", ["-c", GUARD], {
    input: JSON.stringify({ cwd, tool_name: tool, tool_input: call }),
    env: { ...process.env, SHEPHERD_HOOK_HOST: host },
    encoding: "utf8",
  })
  const said = JSON.parse(stdout || "{}").hookSpecificOutput ?? {}
  if (said.permissionDecision === "deny") throw new Error(said.permissionDecisionReason)
  return said
}

export default {
  id: "task-shepherd",

  // Version 1.
  async server({ directory }) {
    return {
      "tool.execute.before": async ({ tool }, { args }) => {
        verdict("opencode", directory, tool, args)
      },
    }
  },

  // Version 2. Version 1 calls this too, without these hooks.
  async setup({ location, permission, tool }) {
    const questions = new Map()
    await tool?.hook("execute.before", (call) => {
      const said = verdict("opencode-2", location.directory, call.tool, call.input)
      if (said.permissionDecision === "ask") questions.set(call.id, said.permissionDecisionReason)
    })
    await permission?.hook("evaluate", (request) => {
      const message = questions.get(request.source?.id)
      if (message && request.effect !== "deny") Object.assign(request, { effect: "ask", message })
    })
  },
}
