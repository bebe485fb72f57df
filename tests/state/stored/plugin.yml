# Pi's extension as it was released. A later dswr may replace it with its own version.
inventory:
  agents: [pi]
  search: forced
  fetch: forced
installs:
- owner: inventory.yml
  agent: pi
  scope: global
  search: forced
  fetch: forced
  shared: false
  integration: native
  servers: [deepseek]
  rules: [deepseek]
pending_files: []
private_paths:
- .local/state/dswr
- .local/state/dswr/facts.json
original:
  .pi/agent/mcp.json: |
    {"mcpServers": {"exa": {"command": "exa-mcp"}}}
stored:
  .local/state/dswr/facts.json: |
    {
    "format": 1,
    "folders": ["<HOME>/.local", "<HOME>/.local/state", "<HOME>/.local/state/dswr", "<HOME>/.pi/agent/extensions"],
    "installs": [{"owner": "inventory.yml", "agent": "pi", "scope": "global", "search": "forced", "fetch": "forced", "shared": false, "integration": "native", "servers": ["deepseek"], "rules": ["deepseek"], "needs": [], "launches": {"deepseek": {"argv": ["/opt/dswr/bin/dswr", "serve"], "env": {}, "file": "<HOME>/.pi/agent/extensions/dswr.js"}}}],
    "link": null,
    "runtime": false,
    "homes": ["<HOME>", "<HOME>"],
    "files": {
      "<HOME>/.pi/agent/extensions/dswr.js": {"syntax": "text", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "file", "path": [], "value": "4c063ad11decd9648855499009b10f610005dcd32b6ec8f8776e72f4e112513e", "entry": true, "program": "/opt/dswr/bin/dswr", "claimants": [["inventory.yml", "pi", "global", ""]]}
      ]},
      "<HOME>/.pi/agent/mcp.json": {"syntax": "json", "project": null, "guard": null, "memo": {}, "records": [
        {"module": "key", "path": ["mcpServers", "exa", "enabled"], "value": false, "claimants": [["inventory.yml", "pi", "global", ""]]}
      ]}
    }}
  .pi/agent/extensions/dswr.js: |
    // Written by dswr, which sets back any edit. It only hands calls to the dswr server.
    import { spawn } from "node:child_process"
    import { createInterface } from "node:readline"

    const SCOPE = "global"
    const ARGV = ["/opt/dswr/bin/dswr", "serve"]
    const ENV = {}
    const KNOBS = {"searchEnabled": "DEEPSEEK_ENABLE_SEARCH", "count": "DEEPSEEK_SEARCH_COUNT", "maxResults": "DEEPSEEK_SEARCH_MAX_RESULTS", "minRerank": "DEEPSEEK_SEARCH_MIN_RERANK", "minAuthority": "DEEPSEEK_SEARCH_MIN_AUTHORITY", "allowUnknownAuthority": "DEEPSEEK_SEARCH_ALLOW_UNKNOWN_AUTHORITY", "blockedDomains": "DEEPSEEK_SEARCH_BLOCKED_DOMAINS", "includeDomains": "DEEPSEEK_SEARCH_INCLUDE_DOMAINS", "language": "DEEPSEEK_SEARCH_LANGUAGE", "searchLocalization": "DEEPSEEK_SEARCH_LOCALIZATION", "maxSummaryChars": "DEEPSEEK_SEARCH_MAX_SUMMARY_CHARS", "searchContentMaxChars": "DEEPSEEK_SEARCH_CONTENT_MAX_CHARS", "searchTimeoutMs": "DEEPSEEK_SEARCH_TIMEOUT_MS", "searchContentTimeoutMs": "DEEPSEEK_SEARCH_CONTENT_TIMEOUT_MS", "fetchEnabled": "DEEPSEEK_ENABLE_FETCH", "fetchMaxChars": "DEEPSEEK_FETCH_MAX_CHARS", "fetchAllowedDomains": "DEEPSEEK_FETCH_ALLOWED_DOMAINS", "fetchBlockedDomains": "DEEPSEEK_FETCH_BLOCKED_DOMAINS", "fetchTimeoutMs": "DEEPSEEK_FETCH_TIMEOUT_MS", "fetchBlockPrivateHosts": "DEEPSEEK_FETCH_BLOCK_PRIVATE_HOSTS", "maxRetries": "DEEPSEEK_MAX_RETRIES", "retryBaseDelayMs": "DEEPSEEK_RETRY_BASE_DELAY_MS", "baseUrl": "DEEPSEEK_BASE_URL", "cacheTtlMs": "DEEPSEEK_CACHE_TTL_MS", "cacheMaxBytes": "DEEPSEEK_CACHE_MAX_BYTES", "resultCap": "DEEPSEEK_RESULT_CAP", "structuredContent": "DEEPSEEK_STRUCTURED_CONTENT", "delegate": "DEEPSEEK_DELEGATE", "allowCommands": "DEEPSEEK_ALLOW_COMMANDS", "sandboxPaths": "DEEPSEEK_SANDBOX_PATHS", "commandTimeoutMs": "DEEPSEEK_COMMAND_TIMEOUT_MS", "chatTimeoutMs": "DEEPSEEK_CHAT_TIMEOUT_MS", "elicitation": "DEEPSEEK_ELICITATION", "approvalPrompt": "DEEPSEEK_APPROVAL_PROMPT", "maxCost": "DEEPSEEK_MAX_COST", "maxTokens": "DEEPSEEK_MAX_TOKENS", "compactAtTokens": "DEEPSEEK_COMPACT_AT_TOKENS", "maxSteps": "DEEPSEEK_MAX_STEPS", "thinking": "DEEPSEEK_THINKING", "reasoningEffort": "DEEPSEEK_REASONING_EFFORT", "maxStepsReview": "DEEPSEEK_MAX_STEPS_REVIEW", "maxStepsResearch": "DEEPSEEK_MAX_STEPS_RESEARCH", "maxStepsDebug": "DEEPSEEK_MAX_STEPS_DEBUG", "maxStepsPlan": "DEEPSEEK_MAX_STEPS_PLAN", "thinkingPlan": "DEEPSEEK_THINKING_PLAN", "thinkingCode": "DEEPSEEK_THINKING_CODE", "thinkingReview": "DEEPSEEK_THINKING_REVIEW", "thinkingBugfix": "DEEPSEEK_THINKING_BUGFIX", "thinkingDebug": "DEEPSEEK_THINKING_DEBUG", "thinkingResearch": "DEEPSEEK_THINKING_RESEARCH", "thinkingTests": "DEEPSEEK_THINKING_TESTS", "thinkingDocs": "DEEPSEEK_THINKING_DOCS", "thinkingQuestion": "DEEPSEEK_THINKING_QUESTION", "thinkingGeneral": "DEEPSEEK_THINKING_GENERAL", "reasoningEffortPlan": "DEEPSEEK_REASONING_EFFORT_PLAN", "reasoningEffortCode": "DEEPSEEK_REASONING_EFFORT_CODE", "reasoningEffortReview": "DEEPSEEK_REASONING_EFFORT_REVIEW", "reasoningEffortBugfix": "DEEPSEEK_REASONING_EFFORT_BUGFIX", "reasoningEffortDebug": "DEEPSEEK_REASONING_EFFORT_DEBUG", "reasoningEffortResearch": "DEEPSEEK_REASONING_EFFORT_RESEARCH", "reasoningEffortTests": "DEEPSEEK_REASONING_EFFORT_TESTS", "reasoningEffortDocs": "DEEPSEEK_REASONING_EFFORT_DOCS", "reasoningEffortQuestion": "DEEPSEEK_REASONING_EFFORT_QUESTION", "reasoningEffortGeneral": "DEEPSEEK_REASONING_EFFORT_GENERAL", "priceFlashHit": "DEEPSEEK_PRICE_FLASH_HIT", "priceFlashMiss": "DEEPSEEK_PRICE_FLASH_MISS", "priceFlashOutput": "DEEPSEEK_PRICE_FLASH_OUTPUT", "priceProHit": "DEEPSEEK_PRICE_PRO_HIT", "priceProMiss": "DEEPSEEK_PRICE_PRO_MISS", "priceProOutput": "DEEPSEEK_PRICE_PRO_OUTPUT"}
    const SEARCH = "deepseek_web_search"
    const FETCH = "deepseek_fetch"
    const TIERS = { [SEARCH]: "forced", [FETCH]: "forced" }
    const START_MS = 30_000

    // The agent's own settings are the top layer, but cannot bring back a tool that is off.
    function environment(settings) {
      const env = { ...process.env, ...ENV }
      for (const [name, variable] of Object.entries(KNOBS)) {
        const value = settings?.[name]
        // An empty variable changes nothing, so a lone comma stands for the empty list.
        if (value != null) env[variable] = Array.isArray(value) ? value.join(",") || "," : String(value)
      }
      return { ...env, ...{} }
    }

    // One server process, and the MCP session with it.
    function launch(client, options) {
      const child = spawn(ARGV[0], ARGV.slice(1), { ...options, windowsHide: true })
      const waiting = new Map()
      let count = 0
      let log = ""
      const send = (message) => child.stdin.write(JSON.stringify({ jsonrpc: "2.0", ...message }) + "\n")
      // Only a call that is under way may keep the agent from exiting.
      const hold = () => {
        for (const handle of [child, child.stdin, child.stdout, child.stderr]) {
          handle[waiting.size ? "ref" : "unref"]?.()
        }
      }
      const session = {
        end(what) {
          session.failure ??= new Error(`The dswr server (${ARGV[0]}) ${what}. \`dswr verify\` says more.`)
          for (const settle of waiting.values()) settle({ error: session.failure })
          child.stdin.end()
        },
        request: (method, params, signal) => new Promise((resolve, reject) => {
          if (session.failure) throw session.failure
          signal?.throwIfAborted()
          const id = ++count
          const cancel = () => {
            send({ method: "notifications/cancelled", params: { requestId: id } })
            settle({ error: { message: "The call was cancelled." } })
          }
          const settle = ({ result, error }) => {
            signal?.removeEventListener("abort", cancel)
            waiting.delete(id)
            hold()
            error ? reject(new Error(error.message)) : resolve(result)
          }
          signal?.addEventListener("abort", cancel)
          waiting.set(id, settle)
          hold()
          send({ id, method, params })
        }),
      }
      child.on("error", (error) => session.end(`could not be started (${error.code})`))
      child.on("close", (status, signal) => session.end(`stopped (${signal ?? status}) ${log}`.trim()))
      child.stdin.on("error", () => {}) // "close" tells why
      child.stderr.on("data", (data) => (log = (log + data).slice(-300)))
      createInterface({ input: child.stdout }).on("line", (line) => {
        try {
          const reply = JSON.parse(line)
          if (!reply.method) waiting.get(reply.id)?.(reply)
        } catch {} // a wrapper around the server may print a banner
      })

      const timer = setTimeout(() => (session.end("did not answer in time"), child.kill()), START_MS)
      const clientInfo = { name: client, version: "dswr" }
      session.ready = session
        .request("initialize", { protocolVersion: "2025-11-25", capabilities: {}, clientInfo })
        .then(() => send({ method: "notifications/initialized" }))
        .finally(() => clearTimeout(timer))
      return session
    }

    // The server lives from call to call, because its cache keeps pages and repeats from being billed again.
    function connect(client, cwd, settings) {
      let session
      async function request(...message) {
        if (!session || session.failure) session = launch(client, { cwd, env: environment(settings) })
        const current = session
        await current.ready
        return current.request(...message)
      }
      return {
        // With no server there are stand-ins, so that the model and the user learn what is wrong.
        tools: () => request("tools/list", {}).then(
          (result) => result.tools,
          (error) => Object.keys(TIERS).filter((name) => TIERS[name] !== "off").map((name) => (
            { name, description: error.message, inputSchema: { type: "object", properties: {} } }
          )),
        ),
        async call(name, input, signal, storedKey, structured = false) {
          const _meta = { "dswr/apiKey": storedKey, "dswr/structured": structured }
          const result = await request("tools/call", { name, arguments: input, _meta }, signal)
          const text = result.content.map((part) => part.text).join("\n")
          if (result.isError) throw new Error(text)
          return structured ? result.structuredContent : text
        },
        close: () => session?.end("was closed"),
      }
    }

    const RIVALS = {"words": ["websearch", "web-search", "search-web", "google-search", "bing-search", "brave-search", "search-brave", "duckduckgo", "ddg-search", "searxng", "serpapi", "serper", "kagi", "kagimcp", "perplexity", "linkup", "searchapi", "tavily", "exa", "firecrawl", "jina", "brightdata", "omnisearch", "oxylabs", "search1api", "webfetch", "web-fetch", "fetch-web", "server-fetch", "fetch-mcp", "mcp-fetch", "fetcher-mcp", "web-reader", "url-reader", "web-scraper", "webscraper", "crawl4ai", "scrapling", "scrapfly", "scrapegraph", "tavily", "exa", "firecrawl", "jina", "brightdata", "omnisearch", "oxylabs", "search1api", "web-access", "web-tools", "webtools"], "names": ["web", "search", "brave", "ddg", "web", "fetch", "fetcher"]}
    const GUIDELINES = {
      [SEARCH]: `To search the web, use ${SEARCH}. Prefer it to any other search tool.`,
      [FETCH]: `To read a web page, use ${FETCH}. Prefer it to any other tool for fetching pages.`,
    }

    function lastQuestion(ctx) {
      const entry = ctx.sessionManager.getBranch().findLast((entry) => entry.message?.role === "user")
      const content = entry?.message.content ?? ""
      return typeof content === "string" ? content : content.map((part) => part.text ?? "").join(" ")
    }

    function register(pi, server, tool) {
      const steers = ["preferred", "forced"].includes(TIERS[tool.name])
      pi.registerTool({
        name: tool.name,
        label: tool.name,
        description: tool.description,
        parameters: tool.inputSchema,
        promptGuidelines: steers ? [GUIDELINES[tool.name]] : [],
        async execute(_id, input, signal, _onUpdate, ctx) {
          if (tool.name === SEARCH && !input.original_question?.trim()) {
            input = { ...input, original_question: lastQuestion(ctx) }
          }
          const storedKey = await ctx.modelRegistry.getApiKeyForProvider("deepseek").catch(() => undefined)
          const text = await server.call(tool.name, input, signal, storedKey)
          return { content: [{ type: "text", text }], details: {} }
        },
      })
    }

    // A tool of another extension, known by whole words in its own name, or in that of its package or file.
    function isRival({ name, sourceInfo: { origin, source, path } }) {
      if (name in TIERS || path.startsWith("builtin:")) return false
      const location = (origin === "package" ? source : path).replace(/([/\\]index)?\.[cm]?[jt]s$/, "")
      const owner = location.split(/[/\\:]/).pop().replace(/@.*/, "")
      if (RIVALS.exempt?.some((exempt) => [name, owner, source].includes(exempt))) return false
      const text = ` ${name} ${owner} `.toLowerCase().replace(/[^a-z0-9]+/g, "-")
      return [owner, source].some((known) => RIVALS.names.includes(known))
        || RIVALS.words.some((word) => text.includes(`-${word}-`))
    }

    // Pi 1.11.0 has no setting that switches off the tools of every kind of extension.
    function shutOutRivals(pi) {
      const rivals = () => pi.getAllTools().filter(isRival).map((tool) => tool.name)
      pi.on("before_agent_start", () => {
        const hidden = rivals()
        if (hidden.length) pi.setActiveTools(pi.getActiveTools().filter((name) => !hidden.includes(name)))
      })
      pi.on("tool_call", ({ toolName }) => {
        if (rivals().includes(toolName)) return { block: true, reason: "Use the DeepSeek tools for the web." }
      })
    }

    export default function (pi) {
      let server
      if (RIVALS) shutOutRivals(pi)
      if (SCOPE !== "global") pi.events.on("dswr:copies", (copies) => copies.push(SCOPE))

      // Settings cannot be read any earlier. A project's count only once it is trusted to run code.
      pi.on("session_start", async (_event, ctx) => {
        const copies = []
        pi.events.emit("dswr:copies", copies)
        if (SCOPE === "global" && copies.length) return // the project's copy decides which tools there are
        server?.close()
        // Not "pi": its cap on results holds for MCP tools only.
        server = connect("pi-extension", ctx.cwd, pi.getSettings().deepseekWebRetrieval)
        for (const tool of await server.tools()) register(pi, server, tool)
      })
      pi.on("session_shutdown", () => server?.close())
    }
  .pi/agent/mcp.json: |
    {"mcpServers": {"exa": {"command": "exa-mcp", "enabled": false}}}
