# Adds dswr's server and its rule to `servers` and `rules`, and checks the tiers.
variables: [XDG_CONFIG_HOME, APPDATA]
secrets: [DEEPSEEK_API_KEY]

files:
  server_settings:
    syntax: json
    tolerates: [comments, trailing-commas, bom]
    path: "{{ server_directory }}/config.json"
  routing: {syntax: json, tolerates: [comments, trailing-commas, bom], path: ~/.deepseek-mcp/routing.json}
  api_key: {syntax: text, private: true, path: "{{ server_directory }}/api-key"}
  connector_key: {syntax: text, private: true, path: ~/.deepseek-mcp/api-key}

vars:
  server_directory: >-
    {{ (env.XDG_CONFIG_HOME or (system == 'windows' and env.APPDATA) or '~/.config') + '/deepseek-web-retrieval' }}
  serving: "{{ search != 'off' or fetch != 'off' or delegate }}"
  forced: "{{ search == 'forced' or fetch == 'forced' }}"
  forced_globally: "{{ (search != 'forced' or global_tiers.search) and (fetch != 'forced' or global_tiers.fetch) }}"
  has_api_key: >-
    {{ 'DEEPSEEK_API_KEY' in defined or api_key_env or files.api_key.exists or files.connector_key.exists }}

  # The server itself disables a tool that is off, so no mode or flag of an agent can enable it.
  switches:
    DEEPSEEK_ENABLE_SEARCH: "{{ 'false' if search == 'off' else none }}"
    DEEPSEEK_ENABLE_FETCH: "{{ 'false' if fetch == 'off' else none }}"
    DEEPSEEK_DELEGATE: "{{ 'true' if delegate and server_command else none }}"
  prefers_search: "{{ search in ['preferred', 'forced'] }}"
  prefers_fetch: "{{ fetch in ['preferred', 'forced'] }}"

  # An agent's role may redefine these.
  native: false
  agent_env: {}
  key_variables: [DEEPSEEK_API_KEY]
  removal_remedy: remove it, list it under `exempt` in dswr_competitors, or use preferred
  user_competitor_reason: >-
    is web-capable, and a project cannot disable it; force the global scope too,
    list it under `exempt` in dswr_competitors, or use preferred

  # Competitors. A word matches a whole word in a server's name, package or host. A name matches only a whole name,
  # so "code-search" and "git-fetch" are not competitors.
  search_words: [websearch, web-search, search-web, google-search, bing-search, brave-search, search-brave,
                 duckduckgo, ddg-search, searxng, serpapi, serper, kagi, kagimcp, perplexity, linkup, searchapi]
  fetch_words: [webfetch, web-fetch, fetch-web, server-fetch, fetch-mcp, mcp-fetch, fetcher-mcp, web-reader,
                url-reader, web-scraper, webscraper, crawl4ai, scrapling, scrapfly, scrapegraph]
  both_words: [tavily, exa, firecrawl, jina, brightdata, omnisearch, oxylabs, search1api]
  web:
    search: {words: "{{ search_words + both_words }}", names: [web, search, brave, ddg]}
    fetch: {words: "{{ fetch_words + both_words }}", names: [web, fetch, fetcher]}
  forced_tools: >-
    {{ (['deepseek_web_search'] if search == 'forced' else []) + (['deepseek_fetch'] if fetch == 'forced' else []) }}
  competitor_words: >-
    {{ (web.search.words if search == 'forced' else []) + (web.fetch.words if fetch == 'forced' else []) }}
  competitor_names: >-
    {{ each(competitors.add, 'NAME')
       + (web.search.names if search == 'forced' else []) + (web.fetch.names if fetch == 'forced' else []) }}
  rivals: "{{ matching(others, competitor_names, competitor_words, competitors.exempt) if forced else [] }}"
