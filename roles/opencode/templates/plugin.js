{{ bridge_source }}
const BUILT_INS = { [SEARCH]: "websearch", [FETCH]: "webfetch" }
// The calls of this plugin that await permission. The global and the project copy of the plugin share the set.
const pendingPermissions = (globalThis[Symbol.for("dswr.asking")] ??= new Set())

async function setup(ctx) {
  const client = createClient("opencode", ctx.location.directory, ctx.options)
  const serverTools = await client.listTools()

  async function getStoredKey() {
    const { active, resolve } = ctx.integration.connection
    const connection = await active("deepseek")
    return connection && (await resolve(connection))?.key
  }
  const callTool = async (name, input, signal, isStructured) =>
    client.callTool(name, input, signal, await getStoredKey().catch(() => undefined), isStructured)

  // OpenCode 2.2.5 applies "ask" only if the tool requests permission.
  async function requestPermission(action, input, { sessionID, agent, messageID, id }) {
    const resources = [String(input.url ?? input.query ?? "*")]
    const source = { type: "tool", messageID, id }
    pendingPermissions.add(messageID + id)
    try {
      await ctx.permission.assert({ sessionID, agent, action, resources, save: ["*"], metadata: input, source })
    } finally {
      pendingPermissions.delete(messageID + id)
    }
  }

  const wrapTool = (tool, name) => ({
    name,
    description: tool.description,
    input: tool.inputSchema,
    options: { codemode: false }, // otherwise only scripts can call it
    async execute(input, context) {
      await requestPermission(name, input, context)
      return { content: await callTool(tool.name, input, context.signal) }
    },
  })

  await ctx.tool.transform((tools) => {
    for (const [name, builtIn] of Object.entries(BUILT_INS)) {
      if (TIERS[name] === "forced") tools.remove(builtIn)
      if (TIERS[name] === "off") tools.remove(name) // the global copy may have added it
    }
    for (const tool of serverTools) {
      tools.add(wrapTool(tool, tool.name))
      // Under the built-in name, the user's permission rules and OpenCode's own subagents still apply.
      if (TIERS[tool.name] === "forced") tools.add(wrapTool(tool, BUILT_INS[tool.name]))
    }
  })

  // Scripts in `execute` have their own fetch(), which requests this permission.
  if (TIERS[FETCH] === "forced") {
    await ctx.permission.hook("evaluate", (request) => {
      if (request.action !== "webfetch") return
      if (pendingPermissions.has(request.source?.messageID + request.source?.id)) return
      request.effect = "deny"
      request.message = `Read web pages with the ${FETCH} tool.`
    })
  }

  const provider = {
    id: "deepseek",
    name: "DeepSeek",
    execute: ({ query }, { signal }) => callTool(SEARCH, { query }, signal, true).then(
      ({ results }) => results.map(({ url, title, content, published }) => (
        { url, title, content, time: published ? { published } : {} }
      )),
      // OpenCode 2.2.5 does not show a provider's error to the model.
      (error) => [{ url: "", title: "The search failed", content: error.message, time: {} }],
    ),
  }
  await ctx.websearch.transform((providers) => {
    const hasSearch = serverTools.some((tool) => tool.name === SEARCH)
    if (hasSearch) providers.add(provider)
    if (hasSearch && TIERS[SEARCH] !== "optional") providers.default.set(provider.id)
    else if (providers.default.get() === provider.id) providers.default.set("")
  })

  return client.close
}

// With equal ids the global plugin would take precedence, so a project could not have other tiers.
export default { id: SCOPE === "global" ? "dswr" : `dswr-${SCOPE}`, setup }
