{{ bridge_source }}
const COMPETITORS = {{ to_json(competitor_tools if forced else none) }}
const GUIDELINES = {
  [SEARCH]: `To search the web, use ${SEARCH}. Prefer it to any other search tool.`,
  [FETCH]: `To read a web page, use ${FETCH}. Prefer it to any other tool for fetching pages.`,
}

function getLastUserMessage(ctx) {
  const entry = ctx.sessionManager.getBranch().findLast((entry) => entry.message?.role === "user")
  const content = entry?.message.content ?? ""
  return typeof content === "string" ? content : content.map((part) => part.text ?? "").join(" ")
}

function registerTool(pi, client, tool) {
  const isPreferred = ["preferred", "forced"].includes(TIERS[tool.name])
  pi.registerTool({
    name: tool.name,
    label: tool.name,
    description: tool.description,
    parameters: tool.inputSchema,
    promptGuidelines: isPreferred ? [GUIDELINES[tool.name]] : [],
    async execute(_id, input, signal, _onUpdate, ctx) {
      if (tool.name === SEARCH && !input.original_question?.trim()) {
        input = { ...input, original_question: getLastUserMessage(ctx) }
      }
      const storedKey = await ctx.modelRegistry.getApiKeyForProvider("deepseek").catch(() => undefined)
      const text = await client.callTool(tool.name, input, signal, storedKey)
      return { content: [{ type: "text", text }], details: {} }
    },
  })
}

// Match another extension's tool by whole words in the name of the tool, its package or its file.
function isCompetitor({ name, sourceInfo: { origin, source, path } }) {
  if (name in TIERS || path.startsWith("builtin:")) return false
  const location = (origin === "package" ? source : path).replace(/([/\\]index)?\.[cm]?[jt]s$/, "")
  const owner = location.split(/[/\\:]/).pop().replace(/@.*/, "")
  if (COMPETITORS.exempt?.some((exempt) => [name, owner, source].includes(exempt))) return false
  const text = ` ${name} ${owner} `.toLowerCase().replace(/[^a-z0-9]+/g, "-")
  return [owner, source].some((known) => COMPETITORS.names.includes(known))
    || COMPETITORS.words.some((word) => text.includes(`-${word}-`))
}

// Pi 1.11.0 has no setting that disables the tools of every kind of extension.
function blockCompetitors(pi) {
  const listCompetitors = () => pi.getAllTools().filter(isCompetitor).map((tool) => tool.name)
  pi.on("before_agent_start", () => {
    const hidden = listCompetitors()
    if (hidden.length) pi.setActiveTools(pi.getActiveTools().filter((name) => !hidden.includes(name)))
  })
  pi.on("tool_call", ({ toolName }) => {
    if (listCompetitors().includes(toolName)) return { block: true, reason: "Use the DeepSeek tools for the web." }
  })
}

export default function (pi) {
  let client
  if (COMPETITORS) blockCompetitors(pi)
  if (SCOPE !== "global") pi.events.on("dswr:copies", (copies) => copies.push(SCOPE))

  // Settings cannot be read before this event. A project's settings apply only if the project is trusted.
  pi.on("session_start", async (_event, ctx) => {
    const copies = []
    pi.events.emit("dswr:copies", copies)
    if (SCOPE === "global" && copies.length) return // the project's copy registers the tools
    client?.close()
    // Not "pi": its limit on result size applies only to MCP tools.
    client = createClient("pi-extension", ctx.cwd, pi.getSettings().deepseekWebRetrieval)
    for (const tool of await client.listTools()) registerTool(pi, client, tool)
  })
  pi.on("session_shutdown", () => client?.close())
}
